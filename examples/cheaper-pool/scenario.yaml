# Two pools could take the pods, and both have 4 CPUs to a node. The one with less memory is cheaper, and wins.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: cheaper-pool}
spec:
  cluster: [cluster.yaml]
  steps:
    - {at: 1m, scale: {workload: deploy/encoder, replicas: 6}}
  expect:
    - {maxNodes: 2}
    - {noPending: true}
