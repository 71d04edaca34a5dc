apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: pressure-oom}
spec:
  cluster: [cluster.yaml]
  duration: 15m
  steps:
    - {at: 1m, usage: {pod: default/a-a, memory: 40Gi}}
    - {at: 3m, usage: {pod: default/a-a, memory: 500Mi}}
