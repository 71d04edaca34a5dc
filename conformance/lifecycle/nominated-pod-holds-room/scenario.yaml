# The victim of a preemption cannot finish on its silent node. The room is held for the nominated
# pod all that time: a pod of lower priority stays out though it would fit, and one of higher
# priority goes in.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: nominated-pod-holds-room}
spec:
  cluster: [snapshot.json]
  duration: 68s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, fail: {node: worker-1}}
    - {at: 35s, apply: {file: preemptor.yaml}}
    - {at: 43s, apply: {file: rivals.yaml}}
    - {at: 56s, recover: {node: worker-1}}
