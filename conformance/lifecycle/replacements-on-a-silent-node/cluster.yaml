apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: v1
kind: Node
metadata:
  name: a-1
  labels: {kubernetes.io/hostname: a-1, topology.kubernetes.io/zone: a, pool: a}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: a-2
  labels: {kubernetes.io/hostname: a-2, topology.kubernetes.io/zone: a, pool: a}
spec: {unschedulable: true}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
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
spec: {unschedulable: true}
status:
  capacity: {cpu: '1', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '1', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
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
      nodeSelector: {pool: a}
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      containers:
      - {name: main, image: 'example.com/web:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 0
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      nodeSelector: {pool: a}
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      containers:
      - {name: main, image: 'example.com/db:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: batch}
spec:
  parallelism: 0
  template:
    metadata:
      labels: {app: batch}
    spec:
      nodeSelector: {pool: a}
      restartPolicy: Never
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      containers:
      - {name: main, image: 'example.com/batch:1'}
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
kind: Deployment
metadata: {name: shrinks}
spec:
  replicas: 1
  selector:
    matchLabels: {app: shrinks}
  template:
    metadata:
      labels: {app: shrinks}
    spec:
      nodeSelector: {pool: a}
      containers:
      - {name: main, image: 'example.com/shrinks:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: first-victim}
spec:
  replicas: 1
  selector:
    matchLabels: {app: first-victim}
  template:
    metadata:
      labels: {app: first-victim}
    spec:
      nodeSelector: {kubernetes.io/hostname: b-1}
      containers:
      - name: main
        image: example.com/first-victim:1
        resources:
          requests: {cpu: '1'}
---
apiVersion: v1
kind: Pod
metadata: {name: second-victim}
spec:
  nodeName: b-2
  containers:
  - name: main
    image: example.com/second-victim:1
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
