# The same failure, with a grace period of 40 s and a toleration of 60 s.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: tuned}
spec:
  cluster: [impatient-web.yaml]
  nodes: 3
  settings: {nodeMonitorGracePeriod: 40s}
  steps:
    - {at: 10s, fail: {node: worker-1}}
  expect:
    - {workload: default/Deployment/web, recoversWithin: 2m}
