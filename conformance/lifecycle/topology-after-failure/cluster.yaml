apiVersion: v1
kind: Node
metadata:
  name: a-1
  labels: {kubernetes.io/hostname: a-1, topology.kubernetes.io/zone: a, pool: ab}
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
  labels: {kubernetes.io/hostname: b-1, topology.kubernetes.io/zone: b, pool: ab}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: c-1
  labels: {kubernetes.io/hostname: c-1, topology.kubernetes.io/zone: c, pool: c}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: c-2
  labels: {kubernetes.io/hostname: c-2, topology.kubernetes.io/zone: c, pool: c}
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
  name: d-1
  labels: {kubernetes.io/hostname: d-1, topology.kubernetes.io/zone: d, pool: d}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: d-2
  labels: {kubernetes.io/hostname: d-2, topology.kubernetes.io/zone: d, pool: d}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: spread}
spec:
  replicas: 4
  selector:
    matchLabels: {app: spread}
  template:
    metadata:
      labels: {app: spread}
    spec:
      nodeSelector: {pool: ab}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: spread}
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      containers:
      - {name: main, image: 'example.com/spread:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: honours}
spec:
  replicas: 4
  selector:
    matchLabels: {app: honours}
  template:
    metadata:
      labels: {app: honours}
    spec:
      nodeSelector: {pool: ab}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: honours}
        nodeTaintsPolicy: Honor
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      containers:
      - {name: main, image: 'example.com/honours:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: domains}
spec:
  replicas: 2
  selector:
    matchLabels: {app: domains}
  template:
    metadata:
      labels: {app: domains}
    spec:
      nodeSelector: {pool: ab}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: domains}
        minDomains: 2
        nodeTaintsPolicy: Honor
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      containers:
      - {name: main, image: 'example.com/domains:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: repels}
spec:
  replicas: 1
  selector:
    matchLabels: {app: repels}
  template:
    metadata:
      labels: {app: repels}
    spec:
      nodeSelector: {pool: c}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: topology.kubernetes.io/zone
            labelSelector:
              matchLabels: {app: repels}
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      containers:
      - {name: main, image: 'example.com/repels:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: anchor}
spec:
  replicas: 1
  selector:
    matchLabels: {app: anchor}
  template:
    metadata:
      labels: {app: anchor}
    spec:
      nodeSelector: {pool: c}
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app: anchor}
      tolerations:
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 5}
      containers:
      - {name: main, image: 'example.com/anchor:1'}
