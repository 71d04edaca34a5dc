apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: images-before-pods}
spec:
  cluster: [cluster.yaml]
  duration: 80s
  steps:
  - {at: 0s, usage: {pod: large, volume: data, ephemeralStorage: 100Mi}}
  - {at: 0s, usage: {pod: small, volume: data, ephemeralStorage: 50Mi}}
  - {at: 0s, usage: {node: guest, unusedImages: 100Mi}}
  - {at: 1s, usage: {node: guest, ephemeralStorage: 1456Mi}}
  - {at: 40s, usage: {node: guest, ephemeralStorage: 1556Mi}}
