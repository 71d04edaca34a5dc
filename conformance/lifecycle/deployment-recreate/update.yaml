apiVersion: apps/v1
kind: Deployment
metadata: {name: waits}
spec:
  replicas: 3
  strategy: {type: Recreate}
  selector: {matchLabels: {app: waits}}
  template:
    metadata: {labels: {app: waits}}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: waits}}
      containers: [{name: main, image: "example.com/waits:2", resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unfit}
spec:
  replicas: 2
  strategy: {type: Recreate}
  selector: {matchLabels: {app: unfit}}
  template:
    metadata: {labels: {app: unfit}}
    spec:
      nodeSelector: {disk: absent}
      containers: [{name: main, image: "example.com/unfit:2", resources: {requests: {cpu: 100m}}}]
