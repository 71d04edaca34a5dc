apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: minimum-reclaim}
spec:
  cluster: [cluster.yaml]
  duration: 60s
  steps:
  - {at: 0s, usage: {pod: first, volume: data, ephemeralStorage: 200Mi}}
  - {at: 0s, usage: {pod: second, volume: data, ephemeralStorage: 150Mi}}
  - {at: 0s, usage: {pod: third, volume: data, ephemeralStorage: 100Mi}}
  - {at: 0s, usage: {node: guest, ephemeralStorage: 1196Mi}}
  - {at: 1s, usage: {node: guest, ephemeralStorage: 1346Mi}}
