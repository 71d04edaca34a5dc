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
          requests: {cpu: 1}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: a, namespace: default, uid: uid-a}
spec:
  replicas: 1
  selector:
    matchLabels: {app: a}
  template:
    metadata:
      labels: {app: a}
    spec:
      containers:
      - name: main
        image: registry.example/pause:3.10
        resources:
          requests: {cpu: 200m}
---
apiVersion: v1
kind: Pod
metadata:
  name: a-a
  namespace: default
  labels: {app: a}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: a, uid: uid-a, controller: true}
spec:
  containers:
  - name: main
    image: registry.example/pause:3.10
    resources:
      requests: {cpu: 200m}
  nodeName: node-2
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: big, namespace: default, uid: uid-big}
spec:
  replicas: 1
  selector:
    matchLabels: {app: big}
  template:
    metadata:
      labels: {app: big}
    spec:
      containers:
      - name: main
        image: registry.example/pause:3.10
        resources:
          requests: {cpu: 3200m}
