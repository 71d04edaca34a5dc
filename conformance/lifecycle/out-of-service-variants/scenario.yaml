# a: the out-of-service taint comes before the failure is noticed, so it evicts at once and the
# collector waits for Ready to change. b: as NoSchedule it evicts nothing, but frees what another
# taint evicts. c: on a working node it is an ordinary taint. d: a pod that tolerates it stays, and
# the node recovers.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: out-of-service-variants}
spec:
  cluster: [snapshot.json]
  duration: 85s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, fail: {node: b}}
    - {at: 2s, fail: {node: d}}
    - {at: 2s, fail: {node: a}}
    - {at: 5s, taint: {node: c, taint: "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"}}
    - {at: 15s, taint: {node: c, taint: "node.kubernetes.io/out-of-service-"}}
    - {at: 16s, taint: {node: a, taint: "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"}}
    - {at: 38s, taint: {node: b, taint: "node.kubernetes.io/out-of-service=nodeshutdown:NoSchedule"}}
    - {at: 38s, taint: {node: d, taint: "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"}}
    - {at: 68s, recover: {node: d}}
