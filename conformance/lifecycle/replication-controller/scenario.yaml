# A ReplicationController replaces an evicted pod and scales. A new template leaves its pods alone,
# and shows only in those made later.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: replication-controller}
spec:
  cluster: [snapshot.json]
  duration: 40s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, taint: {node: worker-1, taint: "maintenance=now:NoExecute"}}
    - {at: 10s, scale: {workload: default/ReplicationController/web, replicas: 2}}
    - {at: 17s, apply: {file: update.yaml}}
    - {at: 27s, scale: {workload: default/ReplicationController/web, replicas: 4}}
