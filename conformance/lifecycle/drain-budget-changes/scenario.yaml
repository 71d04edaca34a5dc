# A blocked drain goes on when a workload is scaled up or its budget is loosened. maxUnavailable
# counts from the replicas asked for, so scaling up blocks it and a surge adds nothing. Budgets over
# DaemonSet or Job pods work only with a whole-number minAvailable.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: drain-budget-changes}
spec:
  cluster: [snapshot.json]
  duration: 75s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, cordon: {node: worker-1}}
    - {at: 2s, uncordon: {node: worker-2}}
    - {at: 2s, scale: {workload: default/Deployment/grown, replicas: 3}}
    - {at: 3s, apply: {file: unscalable.yaml}}
    - {at: 6s, apply: {file: rollout.yaml}}
    - {at: 10s, drain: {node: worker-1}}
    - {at: 22s, scale: {workload: default/Deployment/scaled, replicas: 2}}
    - {at: 37s, apply: {file: budget.yaml}}
    - {at: 52s, scale: {workload: default/Deployment/grown, replicas: 2}}
