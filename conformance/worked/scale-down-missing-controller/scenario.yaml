apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-down-missing-controller}
spec:
  cluster: [cluster.yaml]
  duration: 30m
