apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: general}
spec:
  clusterName: cluster-0
  version: 1.25.5-gke.2100
  region: us-east-1
  subnetID: subnet-0123456789abcdef0
  minNodeCount: 1
  maxNodeCount: 10
  maxPodsPerNode: 100
  instanceType: m5.xlarge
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
      annotations: {cluster-autoscaler.kubernetes.io/pod-scale-up-delay: 2m}
    spec:
      containers:
      - name: main
        image: registry.example/pause:3.10
        resources:
          requests: {cpu: 1500m, memory: 1Gi}
