# A pod that is Terminating on a silent node is charged for twice its grace period, and until the quota is counted again.
# Its ReplicaSet has backed off by then, so no replacement comes within this run.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: quota-silent-node}
spec:
  cluster: [snapshot.json]
  duration: 135s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
    resourceQuotaSyncPeriod: 15s
  steps:
    - {at: 3s, fail: {node: worker-1}}
