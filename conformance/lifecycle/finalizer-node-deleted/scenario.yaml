# The pod collector marks the pods of a deleted Node as Failed, and cannot remove one that has a
# finalizer. No container reports an exit code, so a rule on exit codes does not fail the Job.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: finalizer-node-deleted}
spec:
  cluster: [snapshot.json]
  duration: 105s
  settings:
    podStartup: 0s
    podShutdown: 0s
    finalizersHold: true
  steps:
    - {at: 2s, delete: {node: worker-1}}
