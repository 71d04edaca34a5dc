# A pod runs on the one node that it selects. That node is tainted, and the pod, made again, stays Pending.
# Ask why with: remuda explain pod/webapp --after examples/broken-disk/pending.yaml
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: pending}
spec:
  cluster: [nodes.yaml]
  steps:
    - {at: 0s, label: {node: worker-1, label: disk=ssd}}
    - {at: 10s, apply: {file: webapp.yaml}}
    - {at: 1m, taint: {node: worker-1, taint: "question-node=broken-disk:NoSchedule"}}
    - {at: 2m, delete: {pod: default/webapp}}
    - {at: 3m, apply: {file: webapp.yaml}}
  expect:
    - {noPending: false}
