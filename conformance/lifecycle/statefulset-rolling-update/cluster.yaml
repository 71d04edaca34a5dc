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
kind: StatefulSet
metadata: {name: whole}
spec:
  replicas: 3
  serviceName: whole
  selector: {matchLabels: {app: whole}}
  template:
    metadata: {labels: {app: whole}}
    spec:
      containers: [{name: main, image: "example.com/whole:1", resources: {requests: {cpu: 100m}}}]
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
      containers: [{name: main, image: "example.com/partition:1", resources: {requests: {cpu: 100m}}}]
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
      containers: [{name: main, image: "example.com/on-delete:1", resources: {requests: {cpu: 100m}}}]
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
      containers: [{name: main, image: "example.com/ordered:1", resources: {requests: {cpu: 100m}}}]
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
      containers: [{name: main, image: "example.com/parallel:1", resources: {requests: {cpu: 100m}}}]
