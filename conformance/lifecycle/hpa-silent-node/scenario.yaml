# The pods of a silent node have no metrics. They count as idle against a rise, so the load that
# moves to the others adds no replica, and as using all that they request against a fall.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: hpa-silent-node}
spec:
  cluster: [snapshot.json]
  duration: 105s
  settings:
    podStartup: 0s
    podShutdown: 0s
    nodeMonitorGracePeriod: 25s
  steps:
    - {at: 0s, load: {workload: default/Deployment/rises, cpu: 400m}}
    - {at: 0s, load: {workload: default/Deployment/falls, cpu: 640m}}
    - {at: 0s, load: {workload: default/Deployment/held, cpu: 400m}}
    - {at: 2s, fail: {node: worker-2}}
    - {at: 46s, load: {workload: default/Deployment/rises, cpu: 700m}}
    - {at: 46s, load: {workload: default/Deployment/falls, cpu: 20m}}
    - {at: 46s, load: {workload: default/Deployment/held, cpu: 20m}}
