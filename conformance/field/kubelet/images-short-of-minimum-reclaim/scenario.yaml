apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: images-short-of-minimum-reclaim}
spec:
  cluster: [cluster.yaml]
  duration: 50s
  steps:
  - {at: 0s, usage: {pod: large, volume: data, ephemeralStorage: 100Mi}}
  - {at: 0s, usage: {pod: small, volume: data, ephemeralStorage: 50Mi}}
  - {at: 0s, usage: {node: guest, unusedImages: 100Mi}}
  - {at: 1s, usage: {node: guest, ephemeralStorage: 1456Mi}}
