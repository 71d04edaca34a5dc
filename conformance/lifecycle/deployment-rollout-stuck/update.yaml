apiVersion: apps/v1
kind: Deployment
metadata: {name: defaults}
spec:
  replicas: 10
  selector: {matchLabels: {app: defaults}}
  template:
    metadata: {labels: {app: defaults}}
    spec:
      nodeSelector: {disk: absent}
      containers: [{name: main, image: "example.com/defaults:2", resources: {requests: {cpu: 100m}}}]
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
      nodeSelector: {disk: absent}
      containers: [{name: main, image: "example.com/counts:2", resources: {requests: {cpu: 100m}}}]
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
      nodeSelector: {disk: absent}
      containers: [{name: main, image: "example.com/surge-only:2", resources: {requests: {cpu: 100m}}}]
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
      nodeSelector: {disk: absent}
      containers: [{name: main, image: "example.com/both-zero:2", resources: {requests: {cpu: 100m}}}]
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
      nodeSelector: {disk: ssd}
      containers: [{name: main, image: "example.com/freed:2", resources: {requests: {cpu: 100m}}}]
