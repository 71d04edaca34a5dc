# As pending.yaml, and then the taint is taken off.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: untainted}
spec:
  cluster: [nodes.yaml]
  steps:
    - {at: 0s, label: {node: worker-1, label: disk=ssd}}
    - {at: 10s, apply: {file: webapp.yaml}}
    - {at: 1m, taint: {node: worker-1, taint: "question-node=broken-disk:NoSchedule"}}
    - {at: 2m, delete: {pod: default/webapp}}
    - {at: 3m, apply: {file: webapp.yaml}}
    - {at: 4m, taint: {node: worker-1, taint: question-node-}}
  expect:
    - {noPending: true}
