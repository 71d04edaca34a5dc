# The replacements have nowhere to go, so the drain takes just what each budget allows. Both
# percentages round up: maxUnavailable in favour of the drain, minAvailable against it.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: drain-percent-budgets}
spec:
  cluster: [snapshot.json]
  duration: 30s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, drain: {node: worker-1, timeout: 18s}}
