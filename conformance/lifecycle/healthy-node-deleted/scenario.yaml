# A working node's Node is deleted. Its pods stay Ready until the collector removes them, also those
# that are told to stop meanwhile by a timer, a scale-down or a user.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: healthy-node-deleted}
spec:
  cluster: [snapshot.json]
  duration: 105s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, uncordon: {node: worker-2}}
    - {at: 3s, taint: {node: worker-1, taint: "first:NoExecute"}}
    - {at: 5s, delete: {node: worker-1}}
    - {at: 12s, scale: {workload: default/Deployment/shrinks, replicas: 1}}
    - {at: 15s, delete: {pod: default/deleted}}
