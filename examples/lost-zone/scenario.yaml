# Each zone has a pool of two full nodes. One zone goes dark, and has no machines to give.
# Its pods are evicted and fit nowhere, so nodes for them are bought in the other zones.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: lost-zone}
spec:
  cluster: [cluster.yaml]
  duration: 1h
  steps:
    - {at: 0s, fail: {zone: us-east-1a}}
  expect:
    - {workload: deploy/web, minServing: 12}
    - {workload: deploy/web, recoversWithin: 10m}
