# A rule that ignores DisruptionTarget saves a Job with backoffLimit 0 from an eviction by taint,
# though not from the back-off. A FailJob rule ends a Job that has retries left.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: job-pod-failure-policy}
spec:
  cluster: [snapshot.json]
  duration: 30s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, taint: {node: worker-1, taint: "maintenance=now:NoExecute"}}
