# A gated pod is not scheduled even where there is room, and preempts nothing. It does both as soon
# as its last gate is removed.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: scheduling-gates}
spec:
  cluster: [snapshot.json]
  duration: 35s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, apply: {file: two-gates.yaml}}
    - {at: 13s, apply: {file: one-gate.yaml}}
    - {at: 23s, apply: {file: no-gates.yaml}}
