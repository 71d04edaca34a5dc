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
      - {name: main, image: 'example.com/agent:2'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: bold}
spec:
  updateStrategy:
    rollingUpdate: {maxUnavailable: 2}
  selector:
    matchLabels: {app: bold}
  template:
    metadata:
      labels: {app: bold}
    spec:
      containers:
      - {name: main, image: 'example.com/bold:2'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: surge}
spec:
  updateStrategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: surge}
  template:
    metadata:
      labels: {app: surge}
    spec:
      containers:
      - {name: main, image: 'example.com/surge:2'}
