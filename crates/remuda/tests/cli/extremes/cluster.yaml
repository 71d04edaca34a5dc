# Each value in angle brackets is a kind of number and its usual value. The test swaps some for extremes of that kind.
apiVersion: v1
kind: Node
metadata:
  name: a
  resourceVersion: '1'
  creationTimestamp: <time 2026-01-01T00:00:00Z>
  labels: {kubernetes.io/hostname: a, topology.kubernetes.io/zone: z1, remuda.dev/pool: general, rank: '<seconds 1>'}
spec: {taints: [{key: old, effect: PreferNoSchedule, timeAdded: <time 2026-01-01T00:00:00Z>}]}
status:
  capacity: {cpu: <quantity 4>, memory: <quantity 16Gi>, ephemeral-storage: <quantity 100Gi>, pods: <quantity 110>}
  allocatable:
    {cpu: <quantity 4>, memory: <quantity 15Gi>, ephemeral-storage: <quantity 90Gi>, pods: <quantity 110>, a.io/x: <whole 4>}
  images: [{names: ['app:1'], sizeBytes: <int64 500000000>}]
  conditions:
  - {type: Ready, status: 'True', lastHeartbeatTime: <time 2026-01-01T00:00:00Z>, lastTransitionTime: <time 2026-01-01T00:00:00Z>}
---
apiVersion: v1
kind: Node
metadata: {name: b, labels: {topology.kubernetes.io/zone: z2, remuda.dev/pool: general, rank: '<seconds 2>'}}
status: {capacity: {cpu: <quantity 4>, memory: <quantity 16Gi>, ephemeral-storage: <quantity 100Gi>, a.io/x: <whole 4>}}
---
apiVersion: v1
kind: Node
metadata: {name: c, labels: {topology.kubernetes.io/zone: z1}}
status:
  capacity: {cpu: <quantity 4>, memory: <quantity 16Gi>}
  conditions: [{type: Ready, status: Unknown, lastTransitionTime: <time 2026-01-01T00:00:00Z>}]
---
apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: general}
spec: {minNodeCount: 1, maxNodeCount: 4, instanceType: rack}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: <priority 1000>
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: kata}
handler: kata
overhead: {podFixed: {cpu: <quantity 10m>, memory: <quantity 10Mi>}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: defaults}
spec: {limits: [{type: Container, defaultRequest: {cpu: <quantity 10m>}, maxLimitRequestRatio: {a.io/y: <quantity 4>}}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: old-1
  namespace: old
  resourceVersion: '1'
  creationTimestamp: <time 2026-01-01T00:00:00Z>
  annotations: {controller.kubernetes.io/pod-deletion-cost: '<int32 1>'}
  ownerReferences: [{kind: ReplicaSet, name: old, controller: true}]
spec:
  nodeName: a
  priority: <int32 0>
  terminationGracePeriodSeconds: <int64 30>
  tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: <int64 60>}]
  containers:
  - {name: main, image: 'app:1', resources: {requests: {cpu: <quantity 100m>, memory: <quantity 1Gi>}, limits: {memory: <quantity 2Gi>}}}
  - {name: side, image: 'app:1', resources: {requests: {cpu: <quantity 100m>, ephemeral-storage: <quantity 1Gi>}}}
status:
  phase: Running
  startTime: <time 2026-01-01T00:00:00Z>
  containerStatuses: [{restartCount: <int64 0>, state: {running: {}}}]
  conditions:
  - {type: PodScheduled, status: 'True', lastTransitionTime: <time 2026-01-01T00:00:00Z>}
  - {type: Ready, status: 'True', lastTransitionTime: <time 2026-01-01T00:00:00Z>}
---
apiVersion: v1
kind: Pod
metadata:
  {name: leaving, namespace: old, resourceVersion: '1', deletionTimestamp: <time 2026-01-01T00:00:30Z>, deletionGracePeriodSeconds: <seconds 30>}
spec: {nodeName: a, containers: [{name: main, resources: {requests: {cpu: <quantity 100m>, memory: <quantity 1Gi>}}}]}
status: {phase: Running}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {remuda.dev/min-serving: '<count 1>'}}
spec:
  replicas: 3
  minReadySeconds: <seconds 5>
  progressDeadlineSeconds: <seconds 600>
  strategy: {rollingUpdate: {maxSurge: <share 1>, maxUnavailable: <count 1>}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, edition: first}}
    spec:
      priorityClassName: high
      runtimeClassName: kata
      terminationGracePeriodSeconds: <int64 30>
      tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: <int64 30>}]
      topologySpreadConstraints:
      - {maxSkew: <positive 1>, minDomains: <positive 1>, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}
      - {maxSkew: <positive 1>, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 100, preference: {matchExpressions: [{key: rank, operator: Gt, values: ['<seconds 1>']}]}}
      volumes: [{name: scratch, emptyDir: {sizeLimit: <quantity 1Gi>}}]
      initContainers: [{name: proxy, image: 'app:1', restartPolicy: Always, resources: {requests: {memory: <quantity 10Mi>}}}]
      containers:
      - name: main
        image: app:1
        resources: {requests: {cpu: <quantity 500m>, memory: <quantity 1Gi>}, limits: {a.io/x: <whole 0>}}
        readinessProbe: {initialDelaySeconds: <seconds 5>}
        lifecycle: {preStop: {sleep: {seconds: <int64 5>}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: <count 1>, selector: {matchLabels: {app: web}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db, resourceVersion: '1'}
spec: {maxUnavailable: <count 1>, selector: {matchLabels: {app: db}}}
status: {disruptionsAllowed: <count 1>}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  minReadySeconds: <seconds 0>
  ordinals: {start: <count 0>}
  updateStrategy: {rollingUpdate: {partition: <count 0>}}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db, edition: first}}
    spec: {containers: [{name: main, resources: {limits: {memory: <quantity 1Gi>, ephemeral-storage: <quantity 1Gi>}}}]}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: <quantity 1Gi>}}}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs}
spec:
  minReadySeconds: <seconds 0>
  updateStrategy: {rollingUpdate: {maxSurge: <share 0>, maxUnavailable: <positive 1>}}
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs, edition: first}}
    spec: {containers: [{name: main, resources: {requests: {cpu: <quantity 10m>, memory: <quantity 10Mi>}}}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: report}
spec:
  parallelism: 2
  completions: <count 3>
  backoffLimit: <count 6>
  activeDeadlineSeconds: <seconds 600>
  template:
    spec: {restartPolicy: Never, containers: [{name: main, resources: {requests: {memory: <quantity 10Mi>}}}]}
status: {succeeded: <count 0>, failed: <count 0>}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: a}
spec: {drivers: [{name: ebs.csi.aws.com, allocatable: {count: <count 25>}}]}
