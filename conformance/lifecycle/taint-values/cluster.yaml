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
kind: Node
metadata:
  name: worker-3
  labels: {kubernetes.io/hostname: worker-3}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata: {name: old-only}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-1}
  tolerations:
  - {key: mode, value: old, effect: NoExecute}
  containers:
  - {name: main, image: 'example.com/old-only:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: both-timed}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-1}
  tolerations:
  - {key: mode, value: old, effect: NoExecute, tolerationSeconds: 30}
  - {key: mode, value: new, effect: NoExecute, tolerationSeconds: 5}
  containers:
  - {name: main, image: 'example.com/both-timed:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: new-timed}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-1}
  tolerations:
  - {key: mode, value: old, effect: NoExecute}
  - {key: mode, value: new, effect: NoExecute, tolerationSeconds: 15}
  containers:
  - {name: main, image: 'example.com/new-timed:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: old-timed}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-1}
  tolerations:
  - {key: mode, value: old, effect: NoExecute, tolerationSeconds: 30}
  - {key: mode, value: new, effect: NoExecute}
  containers:
  - {name: main, image: 'example.com/old-timed:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: new-zero}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-1}
  tolerations:
  - {key: mode, value: old, effect: NoExecute, tolerationSeconds: 40}
  - {key: mode, value: new, effect: NoExecute, tolerationSeconds: 0}
  containers:
  - {name: main, image: 'example.com/new-zero:1'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      nodeSelector: {kubernetes.io/hostname: worker-1}
      tolerations:
      - {key: mode, operator: Exists, effect: NoExecute, tolerationSeconds: 25}
      containers:
      - {name: main, image: 'example.com/agent:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: lengthened}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-2}
  tolerations:
  - {key: mode, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
  containers:
  - {name: main, image: 'example.com/lengthened:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: shortened}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-2}
  tolerations:
  - {key: mode, operator: Exists, effect: NoExecute, tolerationSeconds: 45}
  containers:
  - {name: main, image: 'example.com/shortened:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: unlimited}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-2}
  tolerations:
  - {key: mode, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
  containers:
  - {name: main, image: 'example.com/unlimited:1'}
