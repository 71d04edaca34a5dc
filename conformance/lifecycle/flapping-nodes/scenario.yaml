# a: Ready=False, True and False again starts a new timer. b: a silence shorter than the grace
# period does nothing. c: silent, then Ready=False, then silent; the timer runs on, and its pods are
# Ready again. d: built-in taints that are added by hand go, and one that is removed by hand
# returns.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: flapping-nodes}
spec:
  cluster: [snapshot.json]
  duration: 110s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, notReady: {node: a}}
    - {at: 3s, fail: {node: b}}
    - {at: 3s, fail: {node: c}}
    - {at: 3s, taint: {node: d, taint: "node.kubernetes.io/disk-pressure:NoSchedule"}}
    - {at: 6s, taint: {node: d, taint: "node.kubernetes.io/unschedulable:NoSchedule"}}
    - {at: 14s, notReady: {node: d}}
    - {at: 15s, recover: {node: b}}
    - {at: 25s, recover: {node: a}}
    - {at: 30s, fail: {node: b}}
    - {at: 34s, taint: {node: d, taint: "node.kubernetes.io/not-ready:NoSchedule-"}}
    - {at: 40s, notReady: {node: a}}
    - {at: 42s, recover: {node: b}}
    - {at: 45s, notReady: {node: c}}
    - {at: 58s, fail: {node: c}}
