apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: low}
value: 10
---
apiVersion: v1
kind: Node
metadata:
  name: a-1
  labels: {kubernetes.io/hostname: a-1, topology.kubernetes.io/zone: a, pool: a}
status:
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: a-2
  labels: {kubernetes.io/hostname: a-2, topology.kubernetes.io/zone: a, pool: a}
status:
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata: {name: first-a}
spec:
  nodeName: a-1
  containers:
  - name: main
    image: example.com/first-a:1
    resources:
      requests: {cpu: '1'}
---
apiVersion: v1
kind: Pod
metadata: {name: second-a}
spec:
  nodeName: a-2
  priorityClassName: low
  containers:
  - name: main
    image: example.com/second-a:1
    resources:
      requests: {cpu: '1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: urgent-a}
spec:
  replicas: 0
  selector:
    matchLabels: {app: urgent-a}
  template:
    metadata:
      labels: {app: urgent-a}
    spec:
      nodeSelector: {pool: a}
      priorityClassName: high
      containers:
      - name: main
        image: example.com/urgent-a:1
        resources:
          requests: {cpu: '1'}
---
apiVersion: v1
kind: Node
metadata:
  name: b-1
  labels: {kubernetes.io/hostname: b-1, topology.kubernetes.io/zone: b, pool: b}
status:
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: b-2
  labels: {kubernetes.io/hostname: b-2, topology.kubernetes.io/zone: b, pool: b}
status:
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata: {name: first-b}
spec:
  nodeName: b-1
  containers:
  - name: main
    image: example.com/first-b:1
    resources:
      requests: {cpu: '1'}
---
apiVersion: v1
kind: Pod
metadata: {name: second-b}
spec:
  nodeName: b-2
  priorityClassName: low
  containers:
  - name: main
    image: example.com/second-b:1
    resources:
      requests: {cpu: '1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: urgent-b}
spec:
  replicas: 0
  selector:
    matchLabels: {app: urgent-b}
  template:
    metadata:
      labels: {app: urgent-b}
    spec:
      nodeSelector: {pool: b}
      priorityClassName: high
      containers:
      - name: main
        image: example.com/urgent-b:1
        resources:
          requests: {cpu: '1'}
