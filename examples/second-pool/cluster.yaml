apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: general}
spec:
  minNodeCount: 2
  maxNodeCount: 4
  instanceType: m5.large
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: example.com/web:1.0
          resources: {requests: {cpu: 500m, memory: 512Mi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports}
spec:
  replicas: 0
  selector: {matchLabels: {app: reports}}
  template:
    metadata: {labels: {app: reports}}
    spec:
      nodeSelector: {role: batch}
      tolerations: [{key: dedicated, value: batch, effect: NoSchedule}]
      containers:
        - name: reports
          image: example.com/reports:1.0
          resources: {requests: {cpu: "3", memory: 8Gi}}
