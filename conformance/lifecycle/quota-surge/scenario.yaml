# The replicas fill the quota, and a rollout may take none away first, so it never begins. Raising the quota lets it
# through at the next try.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: quota-surge}
spec:
  cluster: [snapshot.json]
  duration: 40s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, apply: {file: update.yaml}}
    - {at: 17s, apply: {file: room.yaml}}
