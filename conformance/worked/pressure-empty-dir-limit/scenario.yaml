apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: pressure-empty-dir-limit}
spec:
  cluster: [cluster.yaml]
  duration: 5m
  steps:
    - {at: 1m, usage: {pod: default/a, ephemeralStorage: 2Gi}}
