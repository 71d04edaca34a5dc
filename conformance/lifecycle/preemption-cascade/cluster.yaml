apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: low}
value: 10
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: middle}
value: 100
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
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
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: b-2
  labels: {kubernetes.io/hostname: b-2, pool: b}
status:
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: c-1
  labels: {kubernetes.io/hostname: c-1}
status:
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: d-1
  labels: {kubernetes.io/hostname: d-1}
status:
  capacity: {cpu: '2', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '2', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: top}
spec:
  replicas: 0
  selector:
    matchLabels: {app: top}
  template:
    metadata:
      labels: {app: top}
    spec:
      nodeSelector: {kubernetes.io/hostname: a-1}
      priorityClassName: high
      containers:
      - name: main
        image: example.com/top:1
        resources:
          requests: {cpu: '1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: second}
spec:
  replicas: 1
  selector:
    matchLabels: {app: second}
  template:
    metadata:
      labels: {app: second}
    spec:
      nodeSelector: {pool: a}
      priorityClassName: middle
      containers:
      - name: main
        image: example.com/second:1
        resources:
          requests: {cpu: '1'}
---
apiVersion: v1
kind: Pod
metadata: {name: bottom}
spec:
  nodeName: a-2
  priorityClassName: low
  containers:
  - name: main
    image: example.com/bottom:1
    resources:
      requests: {cpu: '1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: guarded}
spec:
  replicas: 1
  selector:
    matchLabels: {app: guarded}
  template:
    metadata:
      labels: {app: guarded}
    spec:
      nodeSelector: {kubernetes.io/hostname: b-1}
      priorityClassName: low
      containers:
      - name: main
        image: example.com/guarded:1
        resources:
          requests: {cpu: '1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: guarded}
spec:
  minAvailable: 0
  selector:
    matchLabels: {app: guarded}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: exposed}
spec:
  replicas: 1
  selector:
    matchLabels: {app: exposed}
  template:
    metadata:
      labels: {app: exposed}
    spec:
      nodeSelector: {kubernetes.io/hostname: b-2}
      priorityClassName: middle
      containers:
      - name: main
        image: example.com/exposed:1
        resources:
          requests: {cpu: '1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: urgent}
spec:
  replicas: 0
  selector:
    matchLabels: {app: urgent}
  template:
    metadata:
      labels: {app: urgent}
    spec:
      nodeSelector: {pool: b}
      priorityClassName: high
      containers:
      - name: main
        image: example.com/urgent:1
        resources:
          requests: {cpu: '1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: batch}
spec:
  parallelism: 1
  template:
    metadata:
      labels: {app: batch}
    spec:
      nodeSelector: {kubernetes.io/hostname: c-1}
      restartPolicy: Never
      priorityClassName: low
      containers:
      - name: main
        image: example.com/batch:1
        resources:
          requests: {cpu: '1'}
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
      nodeSelector: {agent: 'on'}
      priorityClassName: high
      containers:
      - name: main
        image: example.com/agent:1
        resources:
          requests: {cpu: 500m}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      nodeSelector: {kubernetes.io/hostname: d-1}
      priorityClassName: low
      containers:
      - name: main
        image: example.com/db:1
        resources:
          requests: {cpu: '1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: big}
spec:
  replicas: 0
  selector:
    matchLabels: {app: big}
  template:
    metadata:
      labels: {app: big}
    spec:
      nodeSelector: {kubernetes.io/hostname: d-1}
      priorityClassName: high
      containers:
      - name: main
        image: example.com/big:1
        resources:
          requests: {cpu: '2'}
