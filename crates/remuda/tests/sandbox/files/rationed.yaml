apiVersion: v1
kind: ResourceQuota
metadata: {name: few}
spec: {hard: {pods: 2}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: critical}
spec:
  hard: {pods: 0}
  scopeSelector:
    matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 3
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec: {containers: [{name: api, image: "api:1"}]}
