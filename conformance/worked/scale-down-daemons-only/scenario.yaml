apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-down-daemons-only}
spec:
  cluster: [cluster.yaml]
  duration: 30m
  settings: {ignoreDaemonsetsUtilization: true}
