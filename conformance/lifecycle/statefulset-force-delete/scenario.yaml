# Both pods of each set are on a silent node. Pod 1 is deleted by force, but OrderedReady makes it
# again only once pod 0 has been replaced too. With no grace period, eviction alone frees a pod.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: statefulset-force-delete}
spec:
  cluster: [snapshot.json]
  duration: 80s
  settings:
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, fail: {node: worker-1}}
    - {at: 2s, uncordon: {node: worker-2}}
    - {at: 48s, delete: {pod: default/ordered-1, force: true}}
    - {at: 48s, delete: {pod: default/parallel-1, force: true}}
    - {at: 55s, delete: {pod: default/parallel-0}}
    - {at: 65s, delete: {pod: default/ordered-0, force: true}}
