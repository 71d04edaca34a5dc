# A zone's only node falls silent. Spreading still counts the empty zone, unless it honours taints.
# A Terminating pod still repels by anti-affinity, and still attracts by affinity.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: topology-after-failure}
spec:
  cluster: [snapshot.json]
  duration: 85s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, uncordon: {node: c-2}}
    - {at: 3s, fail: {node: a-1}}
    - {at: 3s, fail: {node: c-1}}
    - {at: 50s, scale: {workload: default/Deployment/honours, replicas: 5}}
