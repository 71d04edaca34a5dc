apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-down-abandoned}
spec:
  cluster: [cluster.yaml]
  duration: 14m
