# A pod that is Terminating on a silent node is charged until its grace period is over and the quota is counted again.
# Its replacement comes at the ReplicaSet's next try after that.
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
