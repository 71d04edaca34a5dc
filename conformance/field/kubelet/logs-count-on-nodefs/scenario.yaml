apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: logs-count-on-nodefs}
spec:
  cluster: [cluster.yaml]
  settings: {diskLayout: separate-imagefs}
  duration: 45s
  steps:
  - {at: 0s, usage: {pod: full, volume: data, ephemeralStorage: 200Mi}}
  - {at: 1s, usage: {node: guest, ephemeralStorage: 1620Mi}}
