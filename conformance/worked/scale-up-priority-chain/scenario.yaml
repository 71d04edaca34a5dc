apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-up-priority-chain}
spec:
  cluster: [cluster.yaml]
  duration: 8m
  settings: {nodeStartup: 2m, expander: "priority,least-waste"}
  steps:
    - {at: 1m, scale: {workload: default/Deployment/web, replicas: 6}}
