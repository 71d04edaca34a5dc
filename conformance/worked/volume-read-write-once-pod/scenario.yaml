apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: volume-read-write-once-pod}
spec:
  cluster: [cluster.yaml]
  duration: 20m
  settings: {podStartup: 0s, podShutdown: 0s, volumeAttach: 0s, volumeDetach: 0s}
  steps:
    - {at: 10s, fail: {node: worker-1}}
    - {at: 8m, delete: {pod: default/app-a, force: true}}
