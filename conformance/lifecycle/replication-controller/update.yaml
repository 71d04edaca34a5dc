apiVersion: v1
kind: ReplicationController
metadata: {name: web}
spec:
  replicas: 2
  selector: {app: web}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {disk: absent}
      containers: [{name: main, image: "example.com/web:2", resources: {requests: {cpu: 100m}}}]
