# A taint's value changes: a timer keeps running, starts or is cancelled by what the pod tolerates
# of the new value. Editing a pod's tolerationSeconds does not move its timer, but a toleration with
# no limit cancels it. Pods that name a tainted node skip the scheduler, and not the eviction.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: taint-values}
spec:
  cluster: [snapshot.json]
  duration: 70s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, taint: {node: worker-1, taint: "mode=old:NoExecute"}}
    - {at: 3s, taint: {node: worker-2, taint: "mode=old:NoExecute"}}
    - {at: 3s, taint: {node: worker-3, taint: "mode=old:NoSchedule"}}
    - {at: 15s, taint: {node: worker-1, taint: "mode=new:NoExecute"}}
    - {at: 18s, apply: {file: edits.yaml}}
    - {at: 40s, apply: {file: named.yaml}}
