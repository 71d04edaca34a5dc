apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {kubernetes.io/hostname: worker-1}
status:
  capacity: {cpu: '8', memory: 32Gi, ephemeral-storage: 100Gi, pods: '100'}
  allocatable: {cpu: 7900m, memory: 31Gi, ephemeral-storage: 90Gi, pods: '100'}
  conditions:
  - {type: Ready, status: 'True'}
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
          limits: {memory: 1Gi}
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
      limits: {memory: 1Gi}
  nodeName: worker-1
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
