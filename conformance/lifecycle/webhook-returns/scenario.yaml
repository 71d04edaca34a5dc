# The webhook is down for a while. The ReplicaSet is not told of its return, and makes the pod only at the next try of
# its back-off.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: webhook-returns}
spec:
  cluster: [snapshot.json]
  duration: 60s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, fail: {node: worker-1}}
    - {at: 8s, scale: {workload: default/Deployment/web, replicas: 2}}
    - {at: 34s, recover: {node: worker-1}}
