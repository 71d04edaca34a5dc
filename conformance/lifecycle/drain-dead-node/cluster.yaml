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
      containers:
      - {name: main, image: 'example.com/web:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: web}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: held}
spec:
  replicas: 1
  selector:
    matchLabels: {app: held}
  template:
    metadata:
      labels: {app: held}
    spec:
      containers:
      - {name: main, image: 'example.com/held:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: held}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: held}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: late}
spec:
  replicas: 0
  selector:
    matchLabels: {app: late}
  template:
    metadata:
      labels: {app: late}
    spec:
      containers:
      - {name: main, image: 'example.com/late:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: late}
spec:
  minAvailable: 5
  selector:
    matchLabels: {app: late}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: none-needed}
spec:
  replicas: 1
  selector:
    matchLabels: {app: none-needed}
  template:
    metadata:
      labels: {app: none-needed}
    spec:
      nodeSelector: {kubernetes.io/hostname: worker-1}
      containers:
      - {name: main, image: 'example.com/none-needed:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: none-needed}
spec:
  minAvailable: 0
  selector:
    matchLabels: {app: none-needed}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 1
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
      - {name: main, image: 'example.com/db:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: abrupt}
spec:
  replicas: 1
  selector:
    matchLabels: {app: abrupt}
  template:
    metadata:
      labels: {app: abrupt}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - {name: main, image: 'example.com/abrupt:1'}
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
      containers:
      - {name: main, image: 'example.com/batch:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: strict}
spec:
  parallelism: 1
  backoffLimit: 0
  template:
    metadata:
      labels: {app: strict}
    spec:
      restartPolicy: Never
      containers:
      - {name: main, image: 'example.com/strict:1'}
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
      containers:
      - {name: main, image: 'example.com/agent:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: bare}
spec:
  containers:
  - {name: main, image: 'example.com/bare:1'}
