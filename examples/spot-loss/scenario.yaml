# The cloud takes back every spot node at once. Their group drains them, and launches others.
# web keeps half of its pods on demand. search has a pod in each zone, but only on spot nodes, and is down meanwhile.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: spot-loss}
spec:
  cluster: [cluster.yaml]
  steps:
    - {at: 0s, interrupt: {selector: eks.amazonaws.com/capacityType=SPOT}}
  expect:
    - {workload: deploy/web, minServing: 2}
    - {workload: deploy/search, recoversWithin: 2m}
