apiVersion: remuda.dev/v1
kind: Scenario
spec:
  steps:
    - {at: 0s, apply: {file: sets.yaml}}
    - {at: 1m, label: {node: worker-1, label: "tier=1.10"}}
    - {at: 2m, scale: {workload: sts/db, replicas: 1}}
    - {at: 3m, delete: {workload: ds/logs}}
    - {at: 4m, fail: {node: worker-9}}
