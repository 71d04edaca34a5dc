apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-down-keeps-cordon}
spec:
  cluster: [cluster.yaml]
  duration: 14m
  steps:
    - {at: 0s, cordon: {node: node-2}}
