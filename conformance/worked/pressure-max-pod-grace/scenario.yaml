apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: pressure-max-pod-grace}
spec:
  cluster: [cluster.yaml]
  duration: 8m
  settings: {evictionSoft: {memory.available: 8Gi}, evictionSoftGracePeriod: {memory.available: 1m}, podShutdown: 10m, evictionMaxPodGracePeriod: 45}
  steps:
    - {at: 0s, usage: {pod: default/a, memory: 3Gi}}
    - {at: 0s, usage: {pod: default/b, memory: 2Gi}}
    - {at: 0s, usage: {pod: default/c, memory: 1Gi}}
    - {at: 1m, signal: {node: worker-1, name: memory.available, value: 4Gi}}
