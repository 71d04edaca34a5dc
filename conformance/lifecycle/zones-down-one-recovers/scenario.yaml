# Every node of two zones reports Ready=False, so nothing is tainted. When one node recovers, its
# zone is still mostly down and stays stopped, while the zone that is all down is tainted after one
# interval.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: zones-down-one-recovers}
spec:
  cluster: [snapshot.json]
  duration: 90s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, notReady: {selector: {wave: all}}}
    - {at: 25s, recover: {node: b-1}}
    - {at: 70s, notReady: {node: b-1}}
