apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {kubernetes.io/hostname: worker-1}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: worker-2, labels: {kubernetes.io/hostname: worker-2}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: worker-3, labels: {kubernetes.io/hostname: worker-3, agent: "yes"}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 1
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}, finalizers: [example.com/cleanup]}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/db:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: forced}
spec:
  replicas: 1
  serviceName: forced
  selector: {matchLabels: {app: forced}}
  template:
    metadata: {labels: {app: forced}, finalizers: [example.com/cleanup]}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-2]}]}
      containers:
        - {name: main, image: "example.com/forced:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, finalizers: [example.com/cleanup]}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/web:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: report}
spec:
  template:
    metadata: {labels: {app: report}, finalizers: [example.com/cleanup]}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/report:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}, finalizers: [example.com/cleanup]}
    spec:
      nodeSelector: {agent: "yes"}
      containers:
        - {name: main, image: "example.com/agent:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
