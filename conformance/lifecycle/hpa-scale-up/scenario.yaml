# With no behavior one look at most doubles the replicas, or gives four; with one it may add four.
# Policies limit a period, and of several metrics the largest counts. Nothing moves within the
# tolerance, at zero replicas, or when a container has no request. Pods that fit nowhere count as
# idle.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: hpa-scale-up}
spec:
  cluster: [snapshot.json]
  duration: 100s
  settings:
    podStartup: 0s
    podShutdown: 0s
  steps:
    - {at: 1s, load: {workload: default/Deployment/plain, cpu: "3"}}
    - {at: 1s, load: {workload: default/Deployment/behaved, cpu: "3"}}
    - {at: 1s, load: {workload: default/Deployment/paced, cpu: "3"}}
    - {at: 1s, load: {workload: default/StatefulSet/two-metrics, cpu: 300m, memory: 550Mi}}
    - {at: 1s, load: {workload: default/Deployment/one-container, container: main, cpu: 400m}}
    - {at: 1s, load: {workload: default/Deployment/no-request, cpu: "3"}}
    - {at: 1s, load: {workload: default/Deployment/tolerant, cpu: 325m}}
    - {at: 1s, load: {workload: default/Deployment/stopped, cpu: "3"}}
    - {at: 1s, load: {workload: default/Deployment/cramped, cpu: 1200m}}
    - {at: 2s, scale: {workload: default/Deployment/too-few, replicas: 1}}
