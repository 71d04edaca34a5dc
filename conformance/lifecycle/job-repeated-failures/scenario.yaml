# A Job's back-off doubles with each failure in a row, and two pods lost together count as two. A
# deleted pod is a failure too. activeDeadlineSeconds and suspend stop a Job's pods.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: job-repeated-failures}
spec:
  cluster: [snapshot.json]
  duration: 90s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, taint: {node: worker-1, taint: "first:NoExecute"}}
    - {at: 5s, taint: {node: worker-2, taint: "first:NoExecute"}}
    - {at: 8s, taint: {node: worker-2, taint: "first-"}}
    - {at: 12s, apply: {file: suspend.yaml}}
    - {at: 30s, apply: {file: resume.yaml}}
