apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: pressure-admission-disk}
spec:
  cluster: [cluster.yaml]
  duration: 5m
  settings: {evictionSoft: {nodefs.available: 50%}, evictionSoftGracePeriod: {nodefs.available: 1h}}
  steps:
    - {at: 10s, signal: {node: worker-1, name: nodefs.available, value: 30%}}
    - {at: 1m, apply: {file: new.yaml}}
