# One update ends, and the others ask for more CPU than a node has. Those stop at their limits: one
# node by default, a percentage rounded up, or one surge pod with nothing lost. OnDelete changes
# nothing.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: daemonset-rolling-update}
spec:
  cluster: [snapshot.json]
  duration: 20s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, apply: {file: update.yaml}}
