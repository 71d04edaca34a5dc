apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {kubernetes.io/hostname: worker-1}}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: max-30}
spec:
  replicas: 5
  selector: {matchLabels: {app: max-30}}
  template:
    metadata: {labels: {app: max-30}}
    spec:
      containers: [{name: main, image: "example.com/max-30:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: max-30}
spec:
  maxUnavailable: 30%
  selector: {matchLabels: {app: max-30}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: max-1}
spec:
  replicas: 2
  selector: {matchLabels: {app: max-1}}
  template:
    metadata: {labels: {app: max-1}}
    spec:
      containers: [{name: main, image: "example.com/max-1:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: max-1}
spec:
  maxUnavailable: 1%
  selector: {matchLabels: {app: max-1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: max-0}
spec:
  replicas: 1
  selector: {matchLabels: {app: max-0}}
  template:
    metadata: {labels: {app: max-0}}
    spec:
      containers: [{name: main, image: "example.com/max-0:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: max-0}
spec:
  maxUnavailable: 0%
  selector: {matchLabels: {app: max-0}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: min-50}
spec:
  replicas: 3
  selector: {matchLabels: {app: min-50}}
  template:
    metadata: {labels: {app: min-50}}
    spec:
      containers: [{name: main, image: "example.com/min-50:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: min-50}
spec:
  minAvailable: 50%
  selector: {matchLabels: {app: min-50}}
