# Indexes run from the lowest, and a successPolicy ends the Job before the rest have run.
apiVersion: remuda.dev/v1
kind: Scenario
metadata: {name: job-success-policy}
spec:
  cluster: [snapshot.json]
  duration: 45s
  settings:
    podStartup: 0s
    podShutdown: 0s
    jobRunTime: 8s
  steps:
    - {at: 2s, apply: {file: jobs.yaml}}
