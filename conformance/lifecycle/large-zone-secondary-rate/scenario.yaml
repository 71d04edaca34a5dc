# Most of a zone that counts as large reports Ready=False, so it is tainted at the secondary rate.
# It returns to the normal rate when enough of it recovers.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: large-zone-secondary-rate}
spec:
  cluster: [snapshot.json]
  duration: 115s
  settings:
    largeClusterSizeThreshold: 6
    secondaryNodeEvictionRate: 0.05
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, notReady: {selector: {wave: first}}}
    - {at: 76s, recover: {selector: {wave: first}}}
    - {at: 88s, notReady: {node: a-5}}
    - {at: 88s, notReady: {node: a-6}}
