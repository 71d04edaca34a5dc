apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-up-daemons-land-first}
spec:
  cluster: [cluster.yaml]
  duration: 9m
  settings: {nodeStartup: 2m}
  steps:
    - {at: 1m, scale: {workload: default/Deployment/web, replicas: 8}}
