apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/hostname: node-1}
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
  labels: {kubernetes.io/hostname: node-2}
status:
  capacity: {cpu: '4', memory: 16Gi, ephemeral-storage: 100Gi, pods: '100'}
  allocatable: {cpu: 3900m, memory: 15Gi, ephemeral-storage: 90Gi, pods: '100'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: node-3
  labels: {kubernetes.io/hostname: node-3}
status:
  capacity: {cpu: '4', memory: 16Gi, ephemeral-storage: 100Gi, pods: '100'}
  allocatable: {cpu: 3900m, memory: 15Gi, ephemeral-storage: 90Gi, pods: '100'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: node-4
  labels: {kubernetes.io/hostname: node-4}
status:
  capacity: {cpu: '4', memory: 16Gi, ephemeral-storage: 100Gi, pods: '100'}
  allocatable: {cpu: 3900m, memory: 15Gi, ephemeral-storage: 90Gi, pods: '100'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: node-5
  labels: {kubernetes.io/hostname: node-5}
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
          requests: {cpu: 200m}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: a, namespace: default, uid: uid-a}
spec:
  replicas: 2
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
  nodeName: node-1
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: a-b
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
