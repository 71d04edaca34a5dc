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
spec: {unschedulable: true}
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
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      tolerations:
      - {key: first, operator: Exists, effect: NoExecute}
      containers:
      - {name: main, image: 'example.com/web:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shrinks}
spec:
  replicas: 2
  selector:
    matchLabels: {app: shrinks}
  template:
    metadata:
      labels: {app: shrinks}
    spec:
      tolerations:
      - {key: first, operator: Exists, effect: NoExecute}
      containers:
      - {name: main, image: 'example.com/shrinks:1'}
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
      tolerations:
      - {key: first, operator: Exists, effect: NoExecute}
      containers:
      - {name: main, image: 'example.com/db:1'}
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
      tolerations:
      - {key: first, operator: Exists, effect: NoExecute}
      containers:
      - {name: main, image: 'example.com/agent:1'}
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
      restartPolicy: Never
      tolerations:
      - {key: first, operator: Exists, effect: NoExecute}
      containers:
      - {name: main, image: 'example.com/batch:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: bare}
spec:
  tolerations:
  - {key: first, operator: Exists, effect: NoExecute}
  containers:
  - {name: main, image: 'example.com/bare:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: deleted}
spec:
  tolerations:
  - {key: first, operator: Exists, effect: NoExecute}
  containers:
  - {name: main, image: 'example.com/deleted:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: timed}
spec:
  tolerations:
  - {key: first, operator: Exists, effect: NoExecute, tolerationSeconds: 20}
  containers:
  - {name: main, image: 'example.com/timed:1'}
