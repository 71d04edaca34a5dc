# Pod 1 of each set is on a silent node. Parallel grows at once; OrderedReady waits until that pod
# is Ready again.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: statefulset-scale-up}
spec:
  cluster: [snapshot.json]
  duration: 62s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, fail: {node: worker-2}}
    - {at: 35s, scale: {workload: default/StatefulSet/ordered, replicas: 4}}
    - {at: 35s, scale: {workload: default/StatefulSet/parallel, replicas: 4}}
    - {at: 50s, recover: {node: worker-2}}
