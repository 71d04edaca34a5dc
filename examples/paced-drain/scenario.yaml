# Three of six replicas are on the drained node, and their budget spares one at a time.
# Each must wait until the last one's replacement is Ready, which takes 32 s.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: paced-drain}
spec:
  cluster: [cluster.yaml]
  nodes: 2
  steps:
    - {at: 0s, drain: {node: worker-1}}
  expect:
    - {drainCompletes: true}
    - {workload: deploy/api, minServing: 5}
    - {workload: deploy/api, recoversWithin: 2m}
