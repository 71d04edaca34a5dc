apiVersion: apps/v1
kind: StatefulSet
metadata: {name: indexer}
spec:
  replicas: 1
  serviceName: indexer
  selector: {matchLabels: {app: indexer}}
  template:
    metadata: {labels: {app: indexer}}
    spec:
      containers:
        - name: indexer
          image: example.com/indexer:1.0
          resources: {requests: {cpu: 500m, memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: example.com/web:1.0
          resources: {requests: {cpu: 500m, memory: 1Gi}}
