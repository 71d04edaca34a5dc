# Two edits of a node's taints are two writes, however close. worker-1: the first taint starts the
# timer, and the second does not shorten it. worker-2: a taint that is removed and added again
# starts a new timer. A pod that comes later meets both taints together, and the shorter toleration
# counts.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: taints-in-one-instant}
spec:
  cluster: [snapshot.json]
  duration: 50s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, taint: {node: worker-1, taint: "long:NoExecute"}}
    - {at: 3s, taint: {node: worker-1, taint: "short:NoExecute"}}
    - {at: 3s, taint: {node: worker-2, taint: "long:NoExecute"}}
    - {at: 13s, taint: {node: worker-2, taint: "long-"}}
    - {at: 13s, taint: {node: worker-2, taint: "long:NoExecute"}}
    - {at: 16s, apply: {file: late.yaml}}
