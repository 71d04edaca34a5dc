# An eviction by taint counts as a failure. With backoffLimit 0 the Job fails and stops its other
# pod too; with retries left, the replacement comes after a back-off of 10 s.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: job-backoff-limit}
spec:
  cluster: [snapshot.json]
  duration: 30s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, taint: {node: worker-1, taint: "maintenance=now:NoExecute"}}
