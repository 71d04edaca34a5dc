apiVersion: v1
kind: Namespace
metadata: {name: tight}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits, namespace: tight}
spec:
  limits: [{type: Container, default: {cpu: 500m, memory: 1Gi}, max: {cpu: "1", memory: 1Gi}}]
