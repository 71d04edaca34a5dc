# The reports need batch nodes, and wait, since no pool has any. Then a manifest adds a pool that does.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: second-pool}
spec:
  cluster: [cluster.yaml]
  steps:
    - {at: 1m, scale: {workload: deploy/reports, replicas: 4}}
    - {at: 5m, apply: {file: batch-pool.yaml}}
  expect:
    - {noPending: true}
    - {maxNodes: 4}
