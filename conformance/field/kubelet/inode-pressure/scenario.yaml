apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: inode-pressure}
spec:
  cluster: [cluster.yaml]
  duration: 80s
  steps:
  - {at: 0s, usage: {pod: many, volume: data, inodes: 3000}}
  - {at: 0s, usage: {pod: requesting, volume: data, inodes: 6000}}
  - {at: 0s, usage: {pod: most, volume: data, inodes: 7000}}
  - {at: 0s, usage: {node: guest, inodes: 20000}}
  - {at: 1s, usage: {node: guest, inodes: 28500}}
