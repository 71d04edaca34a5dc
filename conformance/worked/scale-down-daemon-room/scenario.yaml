apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scale-down-daemon-room}
spec:
  cluster: [cluster.yaml]
  duration: 30m
