apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {kubernetes.io/hostname: worker-1}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: worker-2, labels: {kubernetes.io/hostname: worker-2}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: no-retry}
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 1
  backoffLimitPerIndex: 0
  template:
    metadata: {labels: {app: no-retry}}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/no-retry:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: one-retry}
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 1
  backoffLimitPerIndex: 1
  template:
    metadata: {labels: {app: one-retry}}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/one-retry:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: most-failed}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 1
  backoffLimitPerIndex: 0
  maxFailedIndexes: 1
  template:
    metadata: {labels: {app: most-failed}}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/most-failed:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: fail-index}
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 1
  backoffLimitPerIndex: 5
  podFailurePolicy:
    rules: [{action: FailIndex, onExitCodes: {operator: In, values: [137, 143]}}]
  template:
    metadata: {labels: {app: fail-index}}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/fail-index:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: ignored}
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 1
  backoffLimitPerIndex: 0
  podFailurePolicy:
    rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]
  template:
    metadata: {labels: {app: ignored}}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/ignored:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 2
  template:
    metadata: {labels: {app: indexed}}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/indexed:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: strict}
spec:
  podFailurePolicy:
    rules: [{action: FailJob, onExitCodes: {operator: NotIn, values: [0]}}]
  template:
    metadata: {labels: {app: strict}}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/strict:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: guarded}
spec:
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
      - {action: FailJob, onExitCodes: {operator: NotIn, values: [0]}}
  template:
    metadata: {labels: {app: guarded}}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/guarded:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: counted}
spec:
  backoffLimit: 1
  podFailurePolicy:
    rules:
      - {action: Count, onExitCodes: {containerName: main, operator: In, values: [137, 143]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template:
    metadata: {labels: {app: counted}}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/counted:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: other-code}
spec:
  podFailurePolicy:
    rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]
  template:
    metadata: {labels: {app: other-code}}
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
      containers:
        - {name: main, image: "example.com/other-code:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
