# A node that has just fallen silent is still given pods. They stay Pending there until its taint
# evicts them, and then Terminating. A preemption on it waits for a victim that cannot finish, until
# the node's taint sends the pod elsewhere.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: replacements-on-a-silent-node}
spec:
  cluster: [snapshot.json]
  duration: 80s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, fail: {node: a-1}}
    - {at: 2s, fail: {node: b-1}}
    - {at: 4s, scale: {workload: default/Deployment/web, replicas: 2}}
    - {at: 4s, scale: {workload: default/StatefulSet/db, replicas: 2}}
    - {at: 4s, scale: {workload: default/Deployment/shrinks, replicas: 2}}
    - {at: 4s, label: {node: a-1, label: "agent=yes"}}
    - {at: 6s, scale: {workload: default/Deployment/urgent, replicas: 1}}
    - {at: 8s, apply: {file: job.yaml}}
    - {at: 12s, uncordon: {node: a-2}}
    - {at: 12s, uncordon: {node: b-2}}
    - {at: 15s, scale: {workload: default/Deployment/shrinks, replicas: 1}}
