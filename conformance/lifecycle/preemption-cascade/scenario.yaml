# A victim's replacement preempts in its turn. A budget steers the choice of node by what it allows
# now, and cannot stop a preemption. A DaemonSet's pod preempts on its own node, and a Job that
# loses its pod counts a failure.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: preemption-cascade}
spec:
  cluster: [snapshot.json]
  duration: 60s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, uncordon: {node: a-2}}
    - {at: 4s, apply: {file: budget.yaml}}
    - {at: 8s, scale: {workload: default/Deployment/top, replicas: 1}}
    - {at: 14s, scale: {workload: default/Deployment/urgent, replicas: 1}}
    - {at: 20s, label: {node: c-1, label: "agent=on"}}
    - {at: 26s, scale: {workload: default/Deployment/urgent, replicas: 2}}
    - {at: 32s, scale: {workload: default/Deployment/big, replicas: 1}}
    - {at: 40s, scale: {workload: default/Deployment/big, replicas: 0}}
    - {at: 44s, label: {node: c-1, label: "agent-"}}
