apiVersion: apps/v1
kind: DaemonSet
metadata: {name: whole}
spec:
  selector: {matchLabels: {app: whole}}
  template:
    metadata: {labels: {app: whole}}
    spec:
      containers: [{name: main, image: "example.com/whole:2", resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: defaults}
spec:
  selector: {matchLabels: {app: defaults}}
  template:
    metadata: {labels: {app: defaults}}
    spec:
      containers: [{name: main, image: "example.com/defaults:2", resources: {requests: {cpu: "5"}}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: percent}
spec:
  updateStrategy: {rollingUpdate: {maxUnavailable: 30%}}
  selector: {matchLabels: {app: percent}}
  template:
    metadata: {labels: {app: percent}}
    spec:
      containers: [{name: main, image: "example.com/percent:2", resources: {requests: {cpu: "5"}}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: surge}
spec:
  updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: surge}}
  template:
    metadata: {labels: {app: surge}}
    spec:
      containers: [{name: main, image: "example.com/surge:2", resources: {requests: {cpu: "5"}}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: on-delete}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: on-delete}}
  template:
    metadata: {labels: {app: on-delete}}
    spec:
      containers: [{name: main, image: "example.com/on-delete:2", resources: {requests: {cpu: "5"}}}]
