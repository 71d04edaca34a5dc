# Rollouts begin while a node is silent. A Deployment gives up its unready pods first and ends. A
# StatefulSet stops at its pod on that node, and a DaemonSet spends its maxUnavailable there, until
# the node recovers.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: rollouts-during-failure}
spec:
  cluster: [snapshot.json]
  duration: 85s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, fail: {node: worker-1}}
    - {at: 35s, apply: {file: deployments.yaml}}
    - {at: 38s, apply: {file: statefulsets.yaml}}
    - {at: 41s, apply: {file: daemonsets.yaml}}
    - {at: 60s, recover: {node: worker-1}}
