apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: a}
spec:
  clusterName: cluster-0
  version: 1.25.5-gke.2100
  region: us-east-1
  subnetID: subnet-0123456789abcdefa
  minNodeCount: 1
  maxNodeCount: 10
  maxPodsPerNode: 100
  instanceType: m5.xlarge
  keyName: node-key
  iamInstanceProfile: node-profile
  rootVolume: {sizeGiB: 100}
  labels: {topology.kubernetes.io/zone: us-east-1a}
---
apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: b}
spec:
  clusterName: cluster-0
  version: 1.25.5-gke.2100
  region: us-east-1
  subnetID: subnet-0123456789abcdefb
  minNodeCount: 2
  maxNodeCount: 10
  maxPodsPerNode: 100
  instanceType: m5.xlarge
  keyName: node-key
  iamInstanceProfile: node-profile
  rootVolume: {sizeGiB: 100}
  labels: {topology.kubernetes.io/zone: us-east-1b}
---
apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: c}
spec:
  clusterName: cluster-0
  version: 1.25.5-gke.2100
  region: us-east-1
  subnetID: subnet-0123456789abcdefc
  minNodeCount: 0
  maxNodeCount: 10
  maxPodsPerNode: 100
  instanceType: m5.xlarge
  keyName: node-key
  iamInstanceProfile: node-profile
  rootVolume: {sizeGiB: 100}
  labels: {topology.kubernetes.io/zone: us-east-1c}
---
apiVersion: v1
kind: Node
metadata:
  name: a1
  labels: {kubernetes.io/hostname: a1, remuda.dev/pool: a, node.kubernetes.io/instance-type: m5.xlarge, topology.kubernetes.io/zone: us-east-1a}
status:
  capacity: {cpu: '4', memory: 16Gi, ephemeral-storage: 100Gi, pods: '100'}
  allocatable: {cpu: 3900m, memory: 15Gi, ephemeral-storage: 90Gi, pods: '100'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: b-1
  labels: {kubernetes.io/hostname: b-1, remuda.dev/pool: b, node.kubernetes.io/instance-type: m5.xlarge, topology.kubernetes.io/zone: us-east-1b}
status:
  capacity: {cpu: '4', memory: 16Gi, ephemeral-storage: 100Gi, pods: '100'}
  allocatable: {cpu: 3900m, memory: 15Gi, ephemeral-storage: 90Gi, pods: '100'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: b-2
  labels: {kubernetes.io/hostname: b-2, remuda.dev/pool: b, node.kubernetes.io/instance-type: m5.xlarge, topology.kubernetes.io/zone: us-east-1b}
status:
  capacity: {cpu: '4', memory: 16Gi, ephemeral-storage: 100Gi, pods: '100'}
  allocatable: {cpu: 3900m, memory: 15Gi, ephemeral-storage: 90Gi, pods: '100'}
  conditions:
  - {type: Ready, status: 'True'}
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
