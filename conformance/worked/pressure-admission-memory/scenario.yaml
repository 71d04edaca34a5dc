apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: pressure-admission-memory}
spec:
  cluster: [cluster.yaml]
  duration: 5m
  settings: {evictionSoft: {memory.available: 50%}, evictionSoftGracePeriod: {memory.available: 1h}}
  steps:
    - {at: 10s, signal: {node: worker-1, name: memory.available, value: 30%}}
    - {at: 1m, apply: {file: new.yaml}}
