# Every pod is evicted twice, and ends with 143. An index is tried again within
# backoffLimitPerIndex, and once it has failed the next one starts at once. The first rule of a
# podFailurePolicy that matches decides.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: job-indexes-and-rules}
spec:
  cluster: [snapshot.json]
  duration: 85s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, taint: {node: worker-1, taint: "maintenance=now:NoExecute"}}
    - {at: 28s, taint: {node: worker-1, taint: maintenance-}}
    - {at: 30s, taint: {node: worker-2, taint: "maintenance=now:NoExecute"}}
