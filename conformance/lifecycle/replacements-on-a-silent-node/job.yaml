apiVersion: batch/v1
kind: Job
metadata: {name: batch}
spec:
  parallelism: 1
  template:
    metadata:
      labels: {app: batch}
    spec:
      nodeSelector: {pool: a}
      restartPolicy: Never
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      containers:
      - {name: main, image: 'example.com/batch:1'}
