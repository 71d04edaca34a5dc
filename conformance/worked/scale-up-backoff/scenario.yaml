apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-up-backoff}
spec:
  cluster: [cluster.yaml]
  duration: 50m
  settings: {nodeStartup: 2m}
  steps:
    - {at: 0s, stockOut: {pool: general, for: 30m}}
    - {at: 1m, scale: {workload: default/Deployment/web, replicas: 2}}
