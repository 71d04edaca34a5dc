apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: small}
spec:
  clusterName: cluster-0
  version: 1.25.5-gke.2100
  region: us-east-1
  subnetID: subnet-0123456789abcdef0
  minNodeCount: 0
  maxNodeCount: 2
  maxPodsPerNode: 100
  instanceType: m5.xlarge
  keyName: node-key
  iamInstanceProfile: node-profile
  rootVolume: {sizeGiB: 100}
---
apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: big}
spec:
  clusterName: cluster-0
  version: 1.25.5-gke.2100
  region: us-east-1
  subnetID: subnet-0123456789abcdef0
  minNodeCount: 0
  maxNodeCount: 10
  maxPodsPerNode: 100
  instanceType: m5.4xlarge
  keyName: node-key
  iamInstanceProfile: node-profile
  rootVolume: {sizeGiB: 100}
---
apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: lean}
spec:
  clusterName: cluster-0
  version: 1.25.5-gke.2100
  region: us-east-1
  subnetID: subnet-0123456789abcdef0
  minNodeCount: 0
  maxNodeCount: 10
  maxPodsPerNode: 100
  instanceType: c5.xlarge
  keyName: node-key
  iamInstanceProfile: node-profile
  rootVolume: {sizeGiB: 100}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default, uid: uid-web}
spec:
  replicas: 0
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: main
        image: registry.example/pause:3.10
        resources:
          requests: {cpu: 1500m, memory: 1Gi}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-autoscaler-priority-expander, namespace: kube-system}
data: {priorities: "10:\n  - .*\n50:\n  - sma\n"}
