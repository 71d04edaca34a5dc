# kubectl asks for evictions by name. A StatefulSet's pod is deleted to get it past its budget, and
# is made again on another node. When the budget allows it, the drain evicts that new pod too. A
# Deployment's replacement has a new name, and stays.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: drain-follows-names}
spec:
  cluster: [snapshot.json]
  duration: 55s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, uncordon: {node: worker-2}}
    - {at: 4s, drain: {node: worker-1}}
    - {at: 11s, taint: {node: worker-1, taint: "retired:NoExecute"}}
    - {at: 26s, scale: {workload: default/StatefulSet/db, replicas: 2}}
    - {at: 26s, scale: {workload: default/Deployment/web, replicas: 2}}
