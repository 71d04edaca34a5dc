apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ordered}
spec:
  replicas: 3
  serviceName: ordered
  selector: {matchLabels: {app: ordered}}
  template:
    metadata: {labels: {app: ordered}}
    spec:
      containers: [{name: main, image: "example.com/ordered:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: parallel}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  serviceName: parallel
  selector: {matchLabels: {app: parallel}}
  template:
    metadata: {labels: {app: parallel}}
    spec:
      containers: [{name: main, image: "example.com/parallel:1", resources: {requests: {cpu: 100m}}}]
