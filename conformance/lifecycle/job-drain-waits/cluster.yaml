apiVersion: v1
kind: Node
metadata: {name: alone-1, labels: {kubernetes.io/hostname: alone-1, job: alone}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: alone-2, labels: {kubernetes.io/hostname: alone-2, job: alone}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: alone}
spec:
  template:
    metadata: {labels: {app: alone}}
    spec:
      restartPolicy: Never
      nodeSelector: {job: alone}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [alone-1]}]}
      containers:
        - {name: main, image: "example.com/alone:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: v1
kind: Node
metadata: {name: pair-1, labels: {kubernetes.io/hostname: pair-1, job: pair}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: pair-2, labels: {kubernetes.io/hostname: pair-2, job: pair}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: pair}
spec:
  completions: 2
  parallelism: 2
  template:
    metadata: {labels: {app: pair}}
    spec:
      restartPolicy: Never
      nodeSelector: {job: pair}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector: {matchLabels: {app: pair}}
      containers:
        - {name: main, image: "example.com/pair:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: v1
kind: Node
metadata: {name: four-1, labels: {kubernetes.io/hostname: four-1, job: four}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: four-2, labels: {kubernetes.io/hostname: four-2, job: four}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: four}
spec:
  completions: 4
  parallelism: 4
  template:
    metadata: {labels: {app: four}}
    spec:
      restartPolicy: Never
      nodeSelector: {job: four}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector: {matchLabels: {app: four}}
      containers:
        - {name: main, image: "example.com/four:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: v1
kind: Node
metadata: {name: index-1, labels: {kubernetes.io/hostname: index-1, job: index}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: index-2, labels: {kubernetes.io/hostname: index-2, job: index}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: index}
spec:
  completionMode: Indexed
  completions: 1
  parallelism: 1
  backoffLimitPerIndex: 2
  template:
    metadata: {labels: {app: index}}
    spec:
      restartPolicy: Never
      nodeSelector: {job: index}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [index-1]}]}
      containers:
        - {name: main, image: "example.com/index:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
