# An upgrade replaces a pool's nodes one by one, until it meets a budget that can never spare its only pod.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: blocked-upgrade}
spec:
  cluster: [cluster.yaml]
  steps:
    - {at: 0s, roll: {pool: general, maxSurge: 1, maxUnavailable: 0}}
  expect:
    - {drainCompletes: false}
    - {maxNodes: 4}
    - {workload: deploy/web, minServing: 5}
