# A stuck rollout is scaled in proportion, rolled over to a third template, and rolled back.
# minReadySeconds paces a rollout, and a paused Deployment scales but does not roll.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: deployment-changes-in-mid-rollout}
spec:
  cluster: [snapshot.json]
  duration: 75s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, apply: {file: first.yaml}}
    - {at: 18s, scale: {workload: default/Deployment/scaled, replicas: 9}}
    - {at: 18s, scale: {workload: default/Deployment/paused, replicas: 3}}
    - {at: 30s, apply: {file: second.yaml}}
    - {at: 45s, scale: {workload: default/Deployment/scaled, replicas: 3}}
