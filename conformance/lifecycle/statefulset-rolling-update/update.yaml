apiVersion: apps/v1
kind: StatefulSet
metadata: {name: whole}
spec:
  replicas: 3
  serviceName: whole
  selector: {matchLabels: {app: whole}}
  template:
    metadata: {labels: {app: whole}}
    spec:
      containers: [{name: main, image: "example.com/whole:2", resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: partition}
spec:
  replicas: 3
  updateStrategy: {rollingUpdate: {partition: 1}}
  serviceName: partition
  selector: {matchLabels: {app: partition}}
  template:
    metadata: {labels: {app: partition}}
    spec:
      containers: [{name: main, image: "example.com/partition:2", resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: on-delete}
spec:
  replicas: 3
  updateStrategy: {type: OnDelete}
  serviceName: on-delete
  selector: {matchLabels: {app: on-delete}}
  template:
    metadata: {labels: {app: on-delete}}
    spec:
      nodeSelector: {disk: absent}
      containers: [{name: main, image: "example.com/on-delete:2", resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ordered}
spec:
  replicas: 3
  serviceName: ordered
  selector: {matchLabels: {app: ordered}}
  template:
    metadata: {labels: {app: ordered}}
    spec:
      nodeSelector: {disk: absent}
      containers: [{name: main, image: "example.com/ordered:2", resources: {requests: {cpu: 100m}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: parallel}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  serviceName: parallel
  selector: {matchLabels: {app: parallel}}
  template:
    metadata: {labels: {app: parallel}}
    spec:
      nodeSelector: {disk: absent}
      containers: [{name: main, image: "example.com/parallel:2", resources: {requests: {cpu: 100m}}}]
