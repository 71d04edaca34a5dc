# Two drains share a budget, and each replacement waits for room. A third node is uncordoned in mid
# drain: replacements land on it again, and the drain leaves them alone.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: drain-two-nodes-one-budget}
spec:
  cluster: [snapshot.json]
  duration: 85s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 3s, drain: {node: a-1}}
    - {at: 6s, drain: {node: a-2}}
    - {at: 9s, drain: {node: b-1}}
    - {at: 25s, uncordon: {node: a-4}}
    - {at: 32s, uncordon: {node: b-1}}
    - {at: 47s, uncordon: {node: a-5}}
