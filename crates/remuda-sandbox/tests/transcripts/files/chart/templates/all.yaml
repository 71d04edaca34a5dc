apiVersion: v1
kind: ConfigMap
metadata: {name: greeting}
data:
  greeting: {{ .Values.greeting }}
  {{- if .Values.extra }}
  extra: "yes"
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: shop
  annotations:
spec: {selector: {app: shop}, ports: [{port: 80}]}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: shop}
spec: {size: 1}
