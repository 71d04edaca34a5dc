apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-up-stock-out}
spec:
  cluster: [cluster.yaml]
  duration: 40m
  settings: {nodeStartup: 2m}
  steps:
    - {at: 0s, stockOut: {pool: cheap, for: 30m}}
    - {at: 1m, scale: {workload: default/Deployment/web, replicas: 2}}
