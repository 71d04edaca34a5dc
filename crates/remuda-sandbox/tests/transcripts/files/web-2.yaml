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
      - {name: cache, image: "redis:7"}
      - name: app
        image: nginx:1.28
        env: [{name: B, value: "2"}, {name: A, value: "1"}]
      volumes: [{name: settings, secret: {secretName: settings}}]
