# A node is drained before its silence is noticed. Its pods still count as Ready, and a Pending one
# goes whatever its budget says. Evicted pods stay Terminating, but for one with no grace period,
# until the node recovers. By then the drain has timed out.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: drain-dead-node}
spec:
  cluster: [snapshot.json]
  duration: 90s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, fail: {node: worker-1}}
    - {at: 4s, scale: {workload: default/Deployment/late, replicas: 1}}
    - {at: 6s, uncordon: {node: worker-2}}
    - {at: 8s, drain: {node: worker-1, timeout: 42s}}
    - {at: 65s, recover: {node: worker-1}}
