# An update goes from the highest ordinal down to the partition, one pod at a time even with
# Parallel, and stops at a pod that fits nowhere. Putting the old template back frees a Parallel
# set, but not an OrderedReady one. OnDelete updates only a pod that is deleted.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: statefulset-rolling-update}
spec:
  cluster: [snapshot.json]
  duration: 40s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, apply: {file: update.yaml}}
    - {at: 15s, delete: {pod: default/on-delete-1}}
    - {at: 25s, apply: {file: revert.yaml}}
