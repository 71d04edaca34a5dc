apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {kubernetes.io/hostname: worker-1}}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: worker-2, labels: {kubernetes.io/hostname: worker-2}}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: defaults}
spec:
  replicas: 10
  selector: {matchLabels: {app: defaults}}
  template:
    metadata: {labels: {app: defaults}}
    spec:
      containers: [{name: main, image: "example.com/defaults:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: counts}
spec:
  replicas: 5
  strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 2}}
  selector: {matchLabels: {app: counts}}
  template:
    metadata: {labels: {app: counts}}
    spec:
      containers: [{name: main, image: "example.com/counts:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: surge-only}
spec:
  replicas: 3
  strategy: {rollingUpdate: {maxSurge: 50%, maxUnavailable: 0}}
  selector: {matchLabels: {app: surge-only}}
  template:
    metadata: {labels: {app: surge-only}}
    spec:
      containers: [{name: main, image: "example.com/surge-only:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: both-zero}
spec:
  replicas: 4
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}}
  selector: {matchLabels: {app: both-zero}}
  template:
    metadata: {labels: {app: both-zero}}
    spec:
      containers: [{name: main, image: "example.com/both-zero:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: freed}
spec:
  replicas: 2
  selector: {matchLabels: {app: freed}}
  template:
    metadata: {labels: {app: freed}}
    spec:
      containers: [{name: main, image: "example.com/freed:1", resources: {requests: {cpu: 100m}}}]
