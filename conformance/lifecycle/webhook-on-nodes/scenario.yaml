# With a webhook on updates of nodes down, a dead node turns Unknown and is never tainted, so no pod leaves it.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: webhook-on-nodes}
spec:
  cluster: [snapshot.json]
  duration: 60s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, fail: {node: worker-1}}
