# A pool of 3 to 10 nodes follows a day's load. Three of these pods fit a node.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: daily-load}
spec:
  cluster: [cluster.yaml]
  duration: 24h
  steps:
    - {at: 7h, scale: {workload: deploy/web, replicas: 18}}
    - {at: 12h, scale: {workload: deploy/web, replicas: 30}}
    - {at: 18h, scale: {workload: deploy/web, replicas: 10}}
    - {at: 22h, scale: {workload: deploy/web, replicas: 3}}
  expect:
    - {maxNodes: 10}
    - {noPending: true}
