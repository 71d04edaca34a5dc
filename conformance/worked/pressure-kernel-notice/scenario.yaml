apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: pressure-kernel-notice}
spec:
  cluster: [cluster.yaml]
  duration: 5m
  settings: {kernelMemcgNotification: true, nodeStatusUpdateFrequency: 1m}
  steps:
    - {at: 0s, usage: {pod: default/a, memory: 3Gi}}
    - {at: 0s, usage: {pod: default/b, memory: 2Gi}}
    - {at: 0s, usage: {pod: default/c, memory: 1Gi}}
    - {at: 63s, signal: {node: worker-1, name: memory.available, value: 4Mi}}
