# Three replicas on three nodes, and one node falls silent: 50 s to notice, then 300 s of toleration.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: defaults}
spec:
  cluster: [web.yaml]
  nodes: 3
  steps:
    - {at: 10s, fail: {node: worker-1}}
  expect:
    - {workload: default/Deployment/web, minServing: 2}
    - {workload: default/Deployment/web, recoversWithin: 6m}
