apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: separate-image-disk}
spec:
  cluster: [cluster.yaml]
  settings: {diskLayout: separate-imagefs}
  duration: 120s
  steps:
  - {at: 0s, usage: {pod: volume, volume: data, ephemeralStorage: 200Mi}}
  - {at: 0s, usage: {pod: layer, ephemeralStorage: 400Mi}}
  - {at: 0s, usage: {pod: limited, container: small, ephemeralStorage: 50Mi}}
  - {at: 0s, usage: {node: guest, unusedImages: 80Mi}}
  - {at: 1s, usage: {node: guest, ephemeralStorage: 1620Mi}}
  - {at: 45s, usage: {node: guest, ephemeralStorage: 900Mi}}
  - {at: 45s, usage: {pod: low, volume: data, ephemeralStorage: 100Mi}}
  - {at: 70s, usage: {pod: layer, ephemeralStorage: 1680Mi}}
