apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {kubernetes.io/hostname: worker-1}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels: {kubernetes.io/hostname: worker-2}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata: {name: not-shortened}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-1}
  tolerations:
  - {key: long, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
  - {key: short, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
  containers:
  - {name: main, image: 'example.com/not-shortened:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: restarted}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-2}
  tolerations:
  - {key: long, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
  - {key: short, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
  containers:
  - {name: main, image: 'example.com/restarted:1'}
