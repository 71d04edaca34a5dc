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
kind: Pod
metadata: {name: min-met-1, labels: {app: min-met}}
spec:
  nodeName: worker-1
  containers: [{name: main, image: "example.com/min-met:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: min-met-2, labels: {app: min-met}}
spec:
  nodeName: worker-2
  containers: [{name: main, image: "example.com/min-met:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: min-met}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: min-met}}
---
apiVersion: v1
kind: Pod
metadata: {name: min-unmet-1, labels: {app: min-unmet}}
spec:
  nodeName: worker-1
  containers: [{name: main, image: "example.com/min-unmet:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: min-unmet-2, labels: {app: min-unmet}}
spec:
  nodeName: worker-2
  containers: [{name: main, image: "example.com/min-unmet:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: min-unmet}
spec:
  minAvailable: 2
  selector: {matchLabels: {app: min-unmet}}
---
apiVersion: v1
kind: Pod
metadata: {name: min-percent-1, labels: {app: min-percent}}
spec:
  nodeName: worker-1
  containers: [{name: main, image: "example.com/min-percent:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: min-percent-2, labels: {app: min-percent}}
spec:
  nodeName: worker-2
  containers: [{name: main, image: "example.com/min-percent:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: min-percent}
spec:
  minAvailable: 50%
  selector: {matchLabels: {app: min-percent}}
---
apiVersion: v1
kind: Pod
metadata: {name: max-count-1, labels: {app: max-count}}
spec:
  nodeName: worker-1
  containers: [{name: main, image: "example.com/max-count:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: max-count-2, labels: {app: max-count}}
spec:
  nodeName: worker-2
  containers: [{name: main, image: "example.com/max-count:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: max-count}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: max-count}}
---
apiVersion: v1
kind: Pod
metadata: {name: max-percent-1, labels: {app: max-percent}}
spec:
  nodeName: worker-1
  containers: [{name: main, image: "example.com/max-percent:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: max-percent-2, labels: {app: max-percent}}
spec:
  nodeName: worker-2
  containers: [{name: main, image: "example.com/max-percent:1", resources: {requests: {cpu: 100m}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: max-percent}
spec:
  maxUnavailable: 100%
  selector: {matchLabels: {app: max-percent}}
