# Each quota counts only the pods in its scopes. One on limits refuses a pod that states none.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: quota-scopes}
spec:
  cluster: [snapshot.json]
  duration: 15s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, scale: {workload: default/Deployment/idle, replicas: 4}}
    - {at: 3s, scale: {workload: default/Deployment/busy, replicas: 4}}
    - {at: 3s, scale: {workload: default/Deployment/urgent, replicas: 4}}
    - {at: 3s, scale: {workload: limited/Deployment/capped, replicas: 4}}
    - {at: 3s, scale: {workload: limited/Deployment/unstated, replicas: 4}}
