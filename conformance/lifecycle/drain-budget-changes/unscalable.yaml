apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shared}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: shared}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: mixed}
spec:
  maxUnavailable: 100%
  selector:
    matchLabels: {group: mixed}
