# A fail-closed webhook's only pod is on the node that dies, and it does not exempt itself. No pod is made again.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: webhook-deadlock}
spec:
  cluster: [snapshot.json]
  duration: 60s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, fail: {node: worker-1}}
