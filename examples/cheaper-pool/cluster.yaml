apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: compute}
spec:
  minNodeCount: 0
  maxNodeCount: 5
  instanceType: c5.xlarge
---
apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: memory}
spec:
  minNodeCount: 0
  maxNodeCount: 5
  instanceType: r5.xlarge
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: encoder}
spec:
  replicas: 0
  selector: {matchLabels: {app: encoder}}
  template:
    metadata: {labels: {app: encoder}}
    spec:
      containers:
        - name: encoder
          image: example.com/encoder:1.0
          resources: {requests: {cpu: "1", memory: 1Gi}}
