apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: zone-a}
spec:
  minNodeCount: 2
  maxNodeCount: 4
  instanceType: m5.xlarge
  labels: {topology.kubernetes.io/zone: us-east-1a}
---
apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: zone-b}
spec:
  minNodeCount: 2
  maxNodeCount: 4
  instanceType: m5.xlarge
  labels: {topology.kubernetes.io/zone: us-east-1b}
---
apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: zone-c}
spec:
  minNodeCount: 2
  maxNodeCount: 4
  instanceType: m5.xlarge
  labels: {topology.kubernetes.io/zone: us-east-1c}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 18
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: example.com/web:1.0
          resources: {requests: {cpu: "1", memory: 2Gi}}
