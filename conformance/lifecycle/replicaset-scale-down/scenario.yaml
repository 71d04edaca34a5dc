# A ReplicaSet gives up an unbound pod first, then one that is not Ready, then the lowest deletion
# cost, then the newest. Under a Deployment, pods on the most crowded node go first, and crowding is
# not counted again between victims.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: replicaset-scale-down}
spec:
  cluster: [snapshot.json]
  duration: 76s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, fail: {node: worker-1}}
    - {at: 10s, scale: {workload: default/Deployment/crowded, replicas: 2}}
    - {at: 35s, scale: {workload: default/ReplicaSet/ranked, replicas: 4}}
    - {at: 41s, scale: {workload: default/ReplicaSet/ranked, replicas: 3}}
    - {at: 47s, scale: {workload: default/ReplicaSet/ranked, replicas: 2}}
    - {at: 53s, scale: {workload: default/ReplicaSet/ranked, replicas: 3}}
    - {at: 59s, scale: {workload: default/ReplicaSet/ranked, replicas: 2}}
    - {at: 65s, scale: {workload: default/ReplicaSet/ranked, replicas: 1}}
