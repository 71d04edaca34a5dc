apiVersion: batch/v1
kind: Job
metadata: {name: suspended}
spec:
  parallelism: 2
  backoffLimit: 0
  suspend: false
  template:
    metadata:
      labels: {app: suspended}
    spec:
      nodeSelector: {kubernetes.io/hostname: worker-3}
      restartPolicy: Never
      containers:
      - {name: main, image: 'example.com/suspended:1'}
