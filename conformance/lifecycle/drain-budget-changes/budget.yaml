apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: loosened}
spec:
  maxUnavailable: 2
  selector:
    matchLabels: {app: loosened}
