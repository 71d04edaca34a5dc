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
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/hostname: node-1, remuda.dev/pool: general, node.kubernetes.io/instance-type: m5.xlarge}
  annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true'}
status:
  capacity: {cpu: '4', memory: 16Gi, ephemeral-storage: 100Gi, pods: '100'}
  allocatable: {cpu: 3900m, memory: 15Gi, ephemeral-storage: 90Gi, pods: '100'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels: {kubernetes.io/hostname: node-2, remuda.dev/pool: general, node.kubernetes.io/instance-type: m5.xlarge}
status:
  capacity: {cpu: '4', memory: 16Gi, ephemeral-storage: 100Gi, pods: '100'}
  allocatable: {cpu: 3900m, memory: 15Gi, ephemeral-storage: 90Gi, pods: '100'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: default, uid: uid-agent}
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      containers:
      - name: main
        image: registry.example/pause:3.10
        resources:
          requests: {cpu: 2500m}
