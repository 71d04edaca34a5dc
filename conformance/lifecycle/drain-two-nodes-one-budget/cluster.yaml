apiVersion: v1
kind: Node
metadata:
  name: a-1
  labels: {kubernetes.io/hostname: a-1, pool: a}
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
  labels: {kubernetes.io/hostname: a-2, pool: a}
status:
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: a-3
  labels: {kubernetes.io/hostname: a-3, pool: a}
status:
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: a-4
  labels: {kubernetes.io/hostname: a-4, pool: a}
spec: {unschedulable: true}
status:
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: a-5
  labels: {kubernetes.io/hostname: a-5, pool: a}
spec: {unschedulable: true}
status:
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: b-1
  labels: {kubernetes.io/hostname: b-1, pool: b}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      nodeSelector: {pool: a}
      containers:
      - name: main
        image: example.com/web:1
        resources:
          requests: {cpu: '1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  minAvailable: 2
  selector:
    matchLabels: {app: web}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 3
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      nodeSelector: {pool: b}
      containers:
      - {name: main, image: 'example.com/api:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: api}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: free}
spec:
  replicas: 1
  selector:
    matchLabels: {app: free}
  template:
    metadata:
      labels: {app: free}
    spec:
      nodeSelector: {pool: b}
      containers:
      - {name: main, image: 'example.com/free:1'}
