# Rolling updates whose new pods fit nowhere stop at their limits. A percentage of surge rounds up
# and one of unavailability down; if both come to 0, one pod may be unavailable. One rollout ends
# when a label lets its pods in.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: deployment-rollout-stuck}
spec:
  cluster: [snapshot.json]
  duration: 30s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, apply: {file: update.yaml}}
    - {at: 18s, label: {node: worker-2, label: "disk=ssd"}}
