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
apiVersion: v1
kind: Pod
metadata: {name: a, namespace: default}
spec:
  containers:
  - name: main
    image: registry.example/pause:3.10
    resources:
      requests: {cpu: 200m}
  terminationGracePeriodSeconds: 120
  nodeName: worker-1
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata: {name: b, namespace: default}
spec:
  containers:
  - name: main
    image: registry.example/pause:3.10
    resources:
      requests: {cpu: 200m}
  terminationGracePeriodSeconds: 20
  nodeName: worker-1
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata: {name: c, namespace: default}
spec:
  containers:
  - name: main
    image: registry.example/pause:3.10
    resources:
      requests: {cpu: 200m}
  nodeName: worker-1
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
