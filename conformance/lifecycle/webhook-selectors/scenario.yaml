# With the webhook down, only the pods that both its selectors match are refused. One that fails open, or is for
# another resource, holds none back.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: webhook-selectors}
spec:
  cluster: [snapshot.json]
  duration: 15s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 1s, cordon: {node: worker-1}}
    - {at: 3s, fail: {node: worker-1}}
    - {at: 6s, scale: {workload: default/Deployment/plain, replicas: 1}}
    - {at: 6s, scale: {workload: default/Deployment/checked, replicas: 1}}
    - {at: 6s, scale: {workload: exempt/Deployment/checked, replicas: 1}}
    - {at: 6s, scale: {workload: default/Deployment/lenient, replicas: 1}}
