apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-up-balances-from-zero}
spec:
  cluster: [cluster.yaml]
  duration: 8m
  settings: {nodeStartup: 2m, balanceSimilarNodeGroups: true}
  steps:
    - {at: 1m, scale: {workload: default/Deployment/web, replicas: 18}}
