# Two pods each wait for a victim that cannot finish on a silent node. Each preempts elsewhere as
# soon as its nominated node is tainted: one by a user, and one for being unreachable.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: nominated-node-closes}
spec:
  cluster: [snapshot.json]
  duration: 50s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, fail: {node: a-1}}
    - {at: 2s, fail: {node: b-1}}
    - {at: 4s, scale: {workload: default/Deployment/urgent-a, replicas: 1}}
    - {at: 4s, scale: {workload: default/Deployment/urgent-b, replicas: 1}}
    - {at: 10s, taint: {node: b-1, taint: "x:NoSchedule"}}
