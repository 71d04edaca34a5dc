# A NodePool is changed from m5 to m6g, so its three nodes drift, and Karpenter replaces them one at a time.
# The pool then costs $0.46 an hour where it cost $0.58. A budget keeps web up, but ledger has one pod, and goes down.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: nodepool-edit}
spec:
  cluster: [cluster.yaml]
  duration: 1h
  steps:
    - {at: 0s, apply: {file: graviton.yaml}}
  expect:
    - {workload: deploy/web, minServing: 5}
    - {maxNodes: 4}
    - {noPending: true}
