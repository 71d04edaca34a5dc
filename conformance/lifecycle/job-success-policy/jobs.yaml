apiVersion: batch/v1
kind: Job
metadata: {name: leader}
spec:
  completionMode: Indexed
  completions: 6
  parallelism: 2
  successPolicy: {rules: [{succeededIndexes: "2"}]}
  template:
    metadata: {labels: {app: leader}}
    spec:
      restartPolicy: Never
      containers:
        - {name: main, image: "example.com/leader:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: enough}
spec:
  completionMode: Indexed
  completions: 6
  parallelism: 1
  successPolicy: {rules: [{succeededIndexes: "1-4", succeededCount: 2}]}
  template:
    metadata: {labels: {app: enough}}
    spec:
      restartPolicy: Never
      containers:
        - {name: main, image: "example.com/enough:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: all}
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 2
  template:
    metadata: {labels: {app: all}}
    spec:
      restartPolicy: Never
      containers:
        - {name: main, image: "example.com/all:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
