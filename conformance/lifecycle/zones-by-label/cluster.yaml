apiVersion: v1
kind: Node
metadata:
  name: up
  labels: {kubernetes.io/hostname: up, topology.kubernetes.io/zone: up}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: none-1
  labels: {kubernetes.io/hostname: none-1, pair: none}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: none-2
  labels: {kubernetes.io/hostname: none-2, pair: none}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: east
  labels: {kubernetes.io/hostname: east, topology.kubernetes.io/zone: a, topology.kubernetes.io/region: east, pair: regions}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: west
  labels: {kubernetes.io/hostname: west, topology.kubernetes.io/zone: a, topology.kubernetes.io/region: west, pair: regions}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: old
  labels: {kubernetes.io/hostname: old, failure-domain.beta.kubernetes.io/zone: b, pair: mixed}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: new
  labels: {kubernetes.io/hostname: new, topology.kubernetes.io/zone: b, pair: mixed}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: both-1
  labels: {kubernetes.io/hostname: both-1, topology.kubernetes.io/zone: c, failure-domain.beta.kubernetes.io/zone: e, pair: both}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: both-2
  labels: {kubernetes.io/hostname: both-2, topology.kubernetes.io/zone: d, failure-domain.beta.kubernetes.io/zone: e, pair: both}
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
      nodeSelector: {kubernetes.io/hostname: up}
      containers:
      - {name: main, image: 'example.com/agent:1'}
