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
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-3
  labels: {kubernetes.io/hostname: worker-3}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: loops}
spec:
  parallelism: 1
  backoffLimit: 2
  template:
    metadata:
      labels: {app: loops}
    spec:
      nodeSelector: {kubernetes.io/hostname: worker-1}
      restartPolicy: Never
      tolerations:
      - {key: first, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      containers:
      - {name: main, image: 'example.com/loops:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: pair}
spec:
  parallelism: 2
  template:
    metadata:
      labels: {app: pair}
    spec:
      nodeSelector: {kubernetes.io/hostname: worker-2}
      restartPolicy: Never
      containers:
      - {name: main, image: 'example.com/pair:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: pair-fails}
spec:
  parallelism: 2
  backoffLimit: 1
  template:
    metadata:
      labels: {app: pair-fails}
    spec:
      nodeSelector: {kubernetes.io/hostname: worker-2}
      restartPolicy: Never
      containers:
      - {name: main, image: 'example.com/pair-fails:1'}
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended}
spec:
  parallelism: 2
  backoffLimit: 0
  template:
    metadata:
      labels: {app: suspended}
    spec:
      nodeSelector: {kubernetes.io/hostname: worker-3}
      restartPolicy: Never
      containers:
      - {name: main, image: 'example.com/suspended:1'}
