# A DaemonSet's pod comes with the label that it selects, and goes when the label is removed or
# changed. A Deployment's pod with the same selector stays.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: daemonset-follows-labels}
spec:
  cluster: [snapshot.json]
  duration: 35s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, label: {node: worker-2, label: "role=edge"}}
    - {at: 9s, label: {node: worker-1, label: "role-"}}
    - {at: 15s, label: {node: worker-3, label: "role=core"}}
    - {at: 21s, label: {node: worker-2, label: "role=core"}}
    - {at: 27s, label: {node: worker-3, label: "role=edge"}}
