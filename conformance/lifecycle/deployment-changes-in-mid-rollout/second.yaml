apiVersion: apps/v1
kind: Deployment
metadata: {name: rolled-over}
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 1}
  selector:
    matchLabels: {app: rolled-over}
  template:
    metadata:
      labels: {app: rolled-over}
    spec:
      nodeSelector: {pool: neither}
      containers:
      - {name: main, image: 'example.com/rolled-over:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rolled-back}
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 1}
  selector:
    matchLabels: {app: rolled-back}
  template:
    metadata:
      labels: {app: rolled-back}
    spec:
      containers:
      - {name: main, image: 'example.com/rolled-back:1'}
