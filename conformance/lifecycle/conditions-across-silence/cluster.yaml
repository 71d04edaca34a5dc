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
      nodeSelector: {agent: 'yes'}
      containers:
      - {name: main, image: 'example.com/agent:1'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: tolerant}
spec:
  selector:
    matchLabels: {app: tolerant}
  template:
    metadata:
      labels: {app: tolerant}
    spec:
      nodeSelector: {agent: 'yes'}
      tolerations:
      - {operator: Exists}
      containers:
      - {name: main, image: 'example.com/tolerant:1'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: network}
spec:
  selector:
    matchLabels: {app: network}
  template:
    metadata:
      labels: {app: network}
    spec:
      nodeSelector: {agent: 'yes'}
      hostNetwork: true
      containers:
      - {name: main, image: 'example.com/network:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      nodeSelector: {kubernetes.io/hostname: a}
      tolerations:
      - {key: node.kubernetes.io/memory-pressure, operator: Exists}
      containers:
      - {name: main, image: 'example.com/web:1'}
