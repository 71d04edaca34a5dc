apiVersion: batch/v1
kind: Job
metadata: {name: deadline}
spec:
  parallelism: 1
  activeDeadlineSeconds: 30
  template:
    metadata:
      labels: {app: deadline}
    spec:
      nodeSelector: {kubernetes.io/hostname: worker-3}
      restartPolicy: Never
      containers:
      - {name: main, image: 'example.com/deadline:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended}
spec:
  parallelism: 2
  backoffLimit: 0
  suspend: true
  template:
    metadata:
      labels: {app: suspended}
    spec:
      nodeSelector: {kubernetes.io/hostname: worker-3}
      restartPolicy: Never
      containers:
      - {name: main, image: 'example.com/suspended:1'}
