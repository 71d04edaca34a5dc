# Replicas fall only to the highest recommendation of the window, so a short dip changes nothing.
# Policies pace the fall, Disabled stops it, and a window for scaling up delays a rise.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: hpa-scale-down}
spec:
  cluster: [snapshot.json]
  duration: 135s
  settings:
    podStartup: 0s
    podShutdown: 0s
    horizontalPodAutoscalerDownscaleStabilization: 60s
  steps:
    - {at: 0s, load: {workload: default/Deployment/plain, cpu: 600m}}
    - {at: 0s, load: {workload: default/Deployment/dip, cpu: 600m}}
    - {at: 0s, load: {workload: default/Deployment/paced, cpu: 600m}}
    - {at: 0s, load: {workload: default/Deployment/never, cpu: 600m}}
    - {at: 0s, load: {workload: default/Deployment/hesitant, cpu: 600m}}
    - {at: 31s, load: {workload: default/Deployment/plain, cpu: 150m}}
    - {at: 31s, load: {workload: default/Deployment/dip, cpu: 150m}}
    - {at: 31s, load: {workload: default/Deployment/paced, cpu: 150m}}
    - {at: 31s, load: {workload: default/Deployment/never, cpu: 150m}}
    - {at: 31s, load: {workload: default/Deployment/hesitant, cpu: 900m}}
    - {at: 56s, load: {workload: default/Deployment/dip, cpu: 600m}}
