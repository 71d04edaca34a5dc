# With a webhook on bindings down, a pod is made and stays unbound.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: webhook-on-bindings}
spec:
  cluster: [snapshot.json]
  duration: 18s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, fail: {node: worker-1}}
    - {at: 6s, scale: {workload: default/Deployment/web, replicas: 2}}
