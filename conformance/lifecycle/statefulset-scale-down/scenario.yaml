# Pod 1 of three is on a silent node. Parallel shrinks at once. OrderedReady keeps pod 2 while a pod
# that is to stay is not Ready, and keeps pod 0 while pod 1 is Terminating.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: statefulset-scale-down}
spec:
  cluster: [snapshot.json]
  duration: 60s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 1s, scale: {workload: default/StatefulSet/ordered, replicas: 3}}
    - {at: 1s, scale: {workload: default/StatefulSet/parallel, replicas: 3}}
    - {at: 5s, fail: {node: worker-2}}
    - {at: 38s, scale: {workload: default/StatefulSet/ordered, replicas: 2}}
    - {at: 38s, scale: {workload: default/StatefulSet/parallel, replicas: 2}}
    - {at: 48s, scale: {workload: default/StatefulSet/ordered, replicas: 0}}
    - {at: 48s, scale: {workload: default/StatefulSet/parallel, replicas: 0}}
