# A pod with a finalizer stops, and stays. The drain waits for it, and a StatefulSet cannot use its
# name again, even after a forced deletion. A Deployment, a Job and a DaemonSet replace it.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: finalizer-holds}
spec:
  cluster: [snapshot.json]
  duration: 35s
  settings:
    podStartup: 0s
    podShutdown: 0s
    finalizersHold: true
  steps:
    - {at: 2s, drain: {node: worker-1}}
    - {at: 4s, delete: {pod: default/forced-0, force: true}}
    - {at: 6s, apply: {file: agent.yaml}}
