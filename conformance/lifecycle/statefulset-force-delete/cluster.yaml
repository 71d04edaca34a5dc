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
kind: StatefulSet
metadata: {name: ordered}
spec:
  replicas: 2
  selector:
    matchLabels: {app: ordered}
  template:
    metadata:
      labels: {app: ordered}
    spec:
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      containers:
      - {name: main, image: 'example.com/ordered:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: parallel}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: parallel}
  template:
    metadata:
      labels: {app: parallel}
    spec:
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      containers:
      - {name: main, image: 'example.com/parallel:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: abrupt}
spec:
  replicas: 2
  selector:
    matchLabels: {app: abrupt}
  template:
    metadata:
      labels: {app: abrupt}
    spec:
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      terminationGracePeriodSeconds: 0
      containers:
      - {name: main, image: 'example.com/abrupt:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: slow}
spec:
  replicas: 2
  minReadySeconds: 5
  selector:
    matchLabels: {app: slow}
  template:
    metadata:
      labels: {app: slow}
    spec:
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      terminationGracePeriodSeconds: 0
      containers:
      - {name: main, image: 'example.com/slow:1'}
