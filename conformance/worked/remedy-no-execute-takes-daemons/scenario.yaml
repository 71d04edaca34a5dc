apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: remedy-no-execute-takes-daemons}
spec:
  cluster: [cluster.yaml]
  duration: 10m
  settings: {conditionRules: [{condition: OutOfDisk, taint: "sick=x:NoExecute"}]}
  steps:
    - {at: 10s, condition: {node: node-1, type: OutOfDisk, status: "True"}}
