# A pod that requests 1Gi leaks memory on a node of 16Gi. It passes the soft threshold, and is evicted 90 s later.
# Its replacement, on the other node, passes the hard threshold and is evicted at once. Its neighbours stay.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: memory-hog}
spec:
  cluster: [cluster.yaml]
  nodes: 2
  instanceType: m5.xlarge
  settings:
    evictionSoft: {memory.available: 4Gi}
    evictionSoftGracePeriod: {memory.available: 90s}
    evictionHard: {memory.available: 2Gi}
  steps:
    - {at: 0s, usage: {workload: deploy/web, memory: 512Mi}}
    - {at: 1m, usage: {pod: indexer-0, memory: 12Gi}}
    - {at: 10m, usage: {pod: indexer-0, memory: 14Gi}}
  expect:
    - {workload: deploy/web, minServing: 2}
    - {noPending: true}
