apiVersion: apps/v1
kind: Deployment
metadata: {name: guest}
spec:
  replicas: 3
  selector: {matchLabels: {app: guest}}
  template:
    metadata: {labels: {app: guest}}
    spec:
      schedulerName: real
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: guest}}}
      containers: [{name: guest, image: "guest:1"}]
