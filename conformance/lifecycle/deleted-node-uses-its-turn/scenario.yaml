# A Node that is deleted while it waits for its NoExecute taint still uses up its turn. One that
# recovers does not.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: deleted-node-uses-its-turn}
spec:
  cluster: [snapshot.json]
  duration: 85s
  settings:
    nodeEvictionRate: 0.04
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, notReady: {node: a-1}}
    - {at: 11s, notReady: {node: a-2}}
    - {at: 11s, notReady: {node: a-3}}
    - {at: 14s, notReady: {node: b-1}}
    - {at: 19s, delete: {node: a-2}}
    - {at: 22s, notReady: {node: b-2}}
    - {at: 22s, notReady: {node: b-3}}
    - {at: 29s, recover: {node: b-2}}
