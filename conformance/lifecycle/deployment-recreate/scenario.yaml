# Recreate makes no new pod while an old one is still Terminating, here on a silent node. It stops
# the old pods even when the new ones fit nowhere.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: deployment-recreate}
spec:
  cluster: [snapshot.json]
  duration: 62s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, fail: {node: worker-1}}
    - {at: 35s, apply: {file: update.yaml}}
    - {at: 50s, recover: {node: worker-1}}
