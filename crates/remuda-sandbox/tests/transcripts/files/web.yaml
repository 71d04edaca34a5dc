apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: false
      containers:
      - name: app
        image: nginx:1.27
        ports: [{containerPort: 80}]
        env: [{name: A, value: "1"}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
        resources: {requests: {cpu: 0.5, memory: 1024Mi}}
        readinessProbe: {httpGet: {port: 80}}
        volumeMounts: [{name: settings, mountPath: /etc/web}]
      - {name: proxy, image: envoy}
      volumes: [{name: settings, configMap: {name: settings}}, {name: scratch}]
