apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-up-status-taint}
spec:
  cluster: [cluster.yaml]
  duration: 8m
  settings: {nodeStartup: 2m, statusTaint: x}
  pools: [{name: general, min: 1, max: 3}]
  steps:
    - {at: 1m, scale: {workload: default/Deployment/web, replicas: 2}}
