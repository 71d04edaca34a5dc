# Pressure taints go when a node turns Unknown, and return when it does. What changed during the
# silence is reported then. A DaemonSet gives no pod to a node that is down, and does once it is
# back. The looks are 2 s apart.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: conditions-across-silence}
spec:
  cluster: [snapshot.json]
  duration: 70s
  settings:
    nodeMonitorPeriod: 2s
    nodeMonitorGracePeriod: 20s
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 2s, condition: {node: a, type: MemoryPressure, status: "True"}}
    - {at: 2s, condition: {node: a, type: DiskPressure, status: "True"}}
    - {at: 2s, condition: {node: b, type: NetworkUnavailable, status: "True"}}
    - {at: 4s, fail: {node: a}}
    - {at: 4s, fail: {node: b}}
    - {at: 5s, cordon: {node: a}}
    - {at: 10s, condition: {node: a, type: DiskPressure, status: "False"}}
    - {at: 10s, condition: {node: b, type: PIDPressure, status: "True"}}
    - {at: 12s, condition: {node: c, type: KernelDeadlock, status: "True"}}
    - {at: 36s, label: {node: a, label: "agent=yes"}}
    - {at: 36s, label: {node: b, label: "agent=yes"}}
    - {at: 38s, scale: {workload: default/Deployment/web, replicas: 1}}
    - {at: 42s, uncordon: {node: a}}
    - {at: 50s, recover: {node: a}}
    - {at: 54s, recover: {node: b}}
