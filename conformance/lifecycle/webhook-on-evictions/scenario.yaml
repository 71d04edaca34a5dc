# With a webhook on evictions down, kubectl drain gets an error and does not ask again, even once the webhook is back.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: webhook-on-evictions}
spec:
  cluster: [snapshot.json]
  duration: 30s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, fail: {node: worker-1}}
    - {at: 6s, drain: {node: worker-2}}
    - {at: 14s, recover: {node: worker-1}}
