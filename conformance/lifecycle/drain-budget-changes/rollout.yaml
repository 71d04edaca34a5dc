apiVersion: apps/v1
kind: Deployment
metadata: {name: rolling}
spec:
  replicas: 4
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 1}
  selector:
    matchLabels: {app: rolling}
  template:
    metadata:
      labels: {app: rolling}
    spec:
      nodeSelector: {pool: full}
      containers:
      - {name: main, image: 'example.com/rolling:2'}
