apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-down-evicts-daemons}
spec:
  cluster: [cluster.yaml]
  duration: 30m
