# A budget that needs the only replica can never spare it, so the drain of its node never ends.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: blocked-drain}
spec:
  cluster: [cluster.yaml]
  nodes: 2
  steps:
    - {at: 0s, drain: {node: worker-2}}
  expect:
    - {drainCompletes: false}
    - {workload: deploy/cart, minServing: 1}
