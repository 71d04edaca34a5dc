# Over pods with no owner, only a whole-number minAvailable works. Any other budget needs an owner's
# replica count, and without one allows no eviction at all.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: drain-bare-pod-budgets}
spec:
  cluster: [snapshot.json]
  duration: 25s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, drain: {node: worker-1, timeout: 13s}}
