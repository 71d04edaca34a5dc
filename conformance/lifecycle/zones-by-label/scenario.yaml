# Nodes go down in pairs, and a pair of one zone is tainted an interval apart. Nodes with no zone
# label form one zone. One zone name in two regions is two zones. The old beta label counts, and
# wins over the new one.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: zones-by-label}
spec:
  cluster: [snapshot.json]
  duration: 100s
  settings:
    nodeEvictionRate: 0.0625
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, notReady: {selector: {pair: none}}}
    - {at: 27s, notReady: {selector: {pair: regions}}}
    - {at: 39s, notReady: {selector: {pair: mixed}}}
    - {at: 68s, notReady: {selector: {pair: both}}}
