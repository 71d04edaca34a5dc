# Nodes with the exclude-disruption label are tainted like any other, but count neither as down nor
# as up. So three down of five do not stop the zone, and the taints are lifted while an excluded
# node is still Ready.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: excluded-nodes}
spec:
  cluster: [snapshot.json]
  duration: 95s
  settings:
    nodeEvictionRate: 0.05
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, notReady: {node: a-1}}
    - {at: 10s, notReady: {node: a-2}}
    - {at: 28s, notReady: {node: excluded-1}}
    - {at: 54s, notReady: {node: a-3}}
