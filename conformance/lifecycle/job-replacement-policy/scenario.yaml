# Two Jobs' pods are evicted from a silent node and stay Terminating. By default the back-off starts
# at the eviction; with podReplacementPolicy Failed, only once the pod has stopped.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: job-replacement-policy}
spec:
  cluster: [snapshot.json]
  duration: 70s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 5s, fail: {node: worker-1}}
    - {at: 8s, taint: {node: worker-1, taint: "maintenance=now:NoExecute"}}
    - {at: 45s, recover: {node: worker-1}}
