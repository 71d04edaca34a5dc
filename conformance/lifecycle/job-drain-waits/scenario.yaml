# A stopped pod stays until its Job has counted it, and a drain waits as long. That takes a second
# for the only pod of a Job. It takes until the replacement is made while another pod is Ready, and
# always with backoffLimitPerIndex.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: job-drain-waits}
spec:
  cluster: [snapshot.json]
  duration: 45s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, drain: {node: alone-1}}
    - {at: 5s, drain: {node: pair-1}}
    - {at: 8s, drain: {node: four-1}}
    - {at: 11s, drain: {node: index-1}}
