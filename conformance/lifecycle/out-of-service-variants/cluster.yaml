apiVersion: v1
kind: Node
metadata:
  name: a
  labels: {kubernetes.io/hostname: a, topology.kubernetes.io/zone: a}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: b
  labels: {kubernetes.io/hostname: b, topology.kubernetes.io/zone: b}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: c
  labels: {kubernetes.io/hostname: c, topology.kubernetes.io/zone: c}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: d
  labels: {kubernetes.io/hostname: d, topology.kubernetes.io/zone: d}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: on-a}
spec:
  replicas: 1
  selector:
    matchLabels: {app: on-a}
  template:
    metadata:
      labels: {app: on-a}
    spec:
      nodeSelector: {kubernetes.io/hostname: a}
      containers:
      - {name: main, image: 'example.com/on-a:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: on-b}
spec:
  replicas: 1
  selector:
    matchLabels: {app: on-b}
  template:
    metadata:
      labels: {app: on-b}
    spec:
      nodeSelector: {kubernetes.io/hostname: b}
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 3}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 3}
      containers:
      - {name: main, image: 'example.com/on-b:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: stays-on-b}
spec:
  nodeSelector: {kubernetes.io/hostname: b}
  containers:
  - {name: main, image: 'example.com/stays-on-b:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: on-c}
spec:
  replicas: 1
  selector:
    matchLabels: {app: on-c}
  template:
    metadata:
      labels: {app: on-c}
    spec:
      nodeSelector: {kubernetes.io/hostname: c}
      containers:
      - {name: main, image: 'example.com/on-c:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: on-d}
spec:
  replicas: 1
  selector:
    matchLabels: {app: on-d}
  template:
    metadata:
      labels: {app: on-d}
    spec:
      nodeSelector: {kubernetes.io/hostname: d}
      tolerations:
      - {key: node.kubernetes.io/out-of-service, operator: Exists, effect: NoExecute}
      containers:
      - {name: main, image: 'example.com/on-d:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: leaves-d}
spec:
  replicas: 1
  selector:
    matchLabels: {app: leaves-d}
  template:
    metadata:
      labels: {app: leaves-d}
    spec:
      nodeSelector: {kubernetes.io/hostname: d}
      containers:
      - {name: main, image: 'example.com/leaves-d:1'}
