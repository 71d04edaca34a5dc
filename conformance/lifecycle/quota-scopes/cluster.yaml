apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {kubernetes.io/hostname: worker-1}}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: worker-2, labels: {kubernetes.io/hostname: worker-2}}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: worker-3, labels: {kubernetes.io/hostname: worker-3}}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Namespace
metadata: {name: limited}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: idle, namespace: default}
spec: {hard: {pods: "1"}, scopes: [BestEffort]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: urgent, namespace: default}
spec: {hard: {pods: "2"}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [urgent]}]}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: deadlines, namespace: default}
spec: {hard: {pods: "0"}, scopes: [Terminating]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: limits, namespace: limited}
spec: {hard: {limits.memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: idle, namespace: default}
spec:
  replicas: 0
  selector: {matchLabels: {app: idle}}
  template:
    metadata: {labels: {app: idle}}
    spec:
      containers: [{name: main, image: "example.com/idle:1", resources: {}}]
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: busy, namespace: default}
spec:
  replicas: 0
  selector: {matchLabels: {app: busy}}
  template:
    metadata: {labels: {app: busy}}
    spec:
      containers: [{name: main, image: "example.com/busy:1", resources: {requests: {cpu: 100m}}}]
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: urgent, namespace: default}
spec:
  replicas: 0
  selector: {matchLabels: {app: urgent}}
  template:
    metadata: {labels: {app: urgent}}
    spec:
      containers: [{name: main, image: "example.com/urgent:1", resources: {requests: {cpu: 100m}}}]
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      priorityClassName: urgent
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: capped, namespace: limited}
spec:
  replicas: 0
  selector: {matchLabels: {app: capped}}
  template:
    metadata: {labels: {app: capped}}
    spec:
      containers: [{name: main, image: "example.com/capped:1", resources: {limits: {memory: 300Mi}}}]
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: unstated, namespace: limited}
spec:
  replicas: 0
  selector: {matchLabels: {app: unstated}}
  template:
    metadata: {labels: {app: unstated}}
    spec:
      containers: [{name: main, image: "example.com/unstated:1", resources: {requests: {cpu: 100m}}}]
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
