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
apiVersion: v1
kind: Node
metadata: {name: worker-3, labels: {kubernetes.io/hostname: worker-3}}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Pod
metadata:
  name: unbound
  labels: {app: ranked}
  annotations: {controller.kubernetes.io/pod-deletion-cost: "200"}
spec:
  nodeSelector: {disk: absent}
  containers: [{name: main, image: "example.com/ranked:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: not-ready
  labels: {app: ranked}
  annotations: {controller.kubernetes.io/pod-deletion-cost: "100"}
spec:
  nodeName: worker-1
  containers: [{name: main, image: "example.com/ranked:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: cheap
  labels: {app: ranked}
  annotations: {controller.kubernetes.io/pod-deletion-cost: "-10"}
spec:
  nodeName: worker-2
  containers: [{name: main, image: "example.com/ranked:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: plain, labels: {app: ranked}}
spec:
  nodeName: worker-2
  containers: [{name: main, image: "example.com/ranked:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: dear
  labels: {app: ranked}
  annotations: {controller.kubernetes.io/pod-deletion-cost: "10"}
spec:
  nodeName: worker-3
  containers: [{name: main, image: "example.com/ranked:1", resources: {requests: {cpu: 100m}}}]
---
# It adopts the five pods above.
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: ranked}
spec:
  replicas: 5
  selector: {matchLabels: {app: ranked}}
  template:
    metadata: {labels: {app: ranked}}
    spec:
      nodeSelector: {kubernetes.io/hostname: worker-3}
      containers: [{name: main, image: "example.com/ranked:1", resources: {requests: {cpu: 100m}}}]
---
# Three pods fill worker-2, and two go to worker-3.
apiVersion: apps/v1
kind: Deployment
metadata: {name: crowded}
spec:
  replicas: 5
  selector: {matchLabels: {app: crowded}}
  template:
    metadata: {labels: {app: crowded}}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-2]}]}
            - weight: 50
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-3]}]}
      containers: [{name: main, image: "example.com/crowded:1", resources: {requests: {cpu: 1100m}}}]
