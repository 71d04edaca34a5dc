apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {kubernetes.io/hostname: worker-1, pool: full}
status:
  capacity: {cpu: '8', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '8', memory: 16Gi, pods: '110'}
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
metadata: {name: scaled}
spec:
  replicas: 1
  selector:
    matchLabels: {app: scaled}
  template:
    metadata:
      labels: {app: scaled}
    spec:
      containers:
      - {name: main, image: 'example.com/scaled:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: scaled}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: scaled}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: loosened}
spec:
  replicas: 2
  selector:
    matchLabels: {app: loosened}
  template:
    metadata:
      labels: {app: loosened}
    spec:
      containers:
      - {name: main, image: 'example.com/loosened:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: loosened}
spec:
  maxUnavailable: 0
  selector:
    matchLabels: {app: loosened}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: grown}
spec:
  replicas: 2
  selector:
    matchLabels: {app: grown}
  template:
    metadata:
      labels: {app: grown}
    spec:
      nodeSelector: {pool: full}
      containers:
      - {name: main, image: 'example.com/grown:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: grown}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: grown}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rolling}
spec:
  replicas: 4
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 1}
  selector:
    matchLabels: {app: rolling}
  template:
    metadata:
      labels: {app: rolling}
    spec:
      nodeSelector: {pool: full}
      containers:
      - {name: main, image: 'example.com/rolling:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: rolling}
spec:
  maxUnavailable: 2
  selector:
    matchLabels: {app: rolling}
---
apiVersion: batch/v1
kind: Job
metadata: {name: counted}
spec:
  parallelism: 2
  template:
    metadata:
      labels: {app: counted}
    spec:
      restartPolicy: Never
      containers:
      - {name: main, image: 'example.com/counted:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: counted}
spec:
  minAvailable: 0
  selector:
    matchLabels: {app: counted}
---
apiVersion: batch/v1
kind: Job
metadata: {name: shared}
spec:
  parallelism: 2
  template:
    metadata:
      labels: {app: shared}
    spec:
      restartPolicy: Never
      containers:
      - {name: main, image: 'example.com/shared:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: beside-daemon}
spec:
  replicas: 2
  selector:
    matchLabels: {app: beside-daemon}
  template:
    metadata:
      labels: {app: beside-daemon, group: mixed}
    spec:
      containers:
      - {name: main, image: 'example.com/beside-daemon:1'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent, group: mixed}
    spec:
      containers:
      - {name: main, image: 'example.com/agent:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: front}
spec:
  replicas: 1
  selector:
    matchLabels: {app: front}
  template:
    metadata:
      labels: {app: front, group: pair}
    spec:
      nodeSelector: {pool: full}
      containers:
      - {name: main, image: 'example.com/front:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: back}
spec:
  replicas: 1
  selector:
    matchLabels: {app: back}
  template:
    metadata:
      labels: {app: back, group: pair}
    spec:
      containers:
      - {name: main, image: 'example.com/back:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: pair}
spec:
  minAvailable: 100%
  selector:
    matchLabels: {group: pair}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-limit}
spec:
  replicas: 2
  selector:
    matchLabels: {app: no-limit}
  template:
    metadata:
      labels: {app: no-limit}
    spec:
      containers:
      - {name: main, image: 'example.com/no-limit:1'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: no-limit}
spec:
  selector:
    matchLabels: {app: no-limit}
