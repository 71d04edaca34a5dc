# Kubernetes does nothing about KernelDeadlock. After a minute of it, this rule taints and drains the node.
# When the condition clears, the rule takes its taint and its cordon off again.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: kernel-deadlock}
spec:
  cluster: [cluster.yaml]
  nodes: 3
  settings:
    conditionRules:
      - {condition: KernelDeadlock, for: 1m, taint: "example.com/deadlock:NoSchedule", drain: true}
  steps:
    - {at: 10s, condition: {node: worker-1, type: KernelDeadlock}}
    - {at: 10m, condition: {node: worker-1, type: KernelDeadlock, status: "False"}}
  expect:
    - {workload: deploy/web, minServing: 5}
    - {noPending: true}
