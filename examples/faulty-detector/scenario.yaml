# One node reports a read-only disk, and the rule drains it. Then a whole zone does, which is half of the cluster.
# The detector is now the likelier fault, so the rule stops and drains no more.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: faulty-detector}
spec:
  cluster: [cluster.yaml]
  nodes: 6
  zones: 2
  settings:
    conditionRules:
      - {condition: ReadonlyFilesystem, for: 30s, drain: true}
  steps:
    - {at: 0s, condition: {node: worker-1, type: ReadonlyFilesystem}}
    - {at: 5m, condition: {zone: us-east-1a, type: ReadonlyFilesystem}}
  expect:
    - {workload: deploy/web, minServing: 5}
