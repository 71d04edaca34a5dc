apiVersion: remuda.dev/v1
kind: Scenario
spec:
  duration: 30m
  settings:
    evictionHard: {memory.available: <level 100Mi>, nodefs.available: <level 10%>, pid.available: <level 100>}
    evictionSoft: {memory.available: <level 1Gi>}
    evictionSoftGracePeriod: {memory.available: <duration 30s>}
    evictionMinimumReclaim: {memory.available: <level 0>, nodefs.available: <level 0>}
    kubeReserved: {memory: <quantity 100Mi>}
    systemReserved: {memory: <quantity 100Mi>}
    remedyMaxNodes: <positive 1>
    remedyStopThreshold: <positive 3>
    conditionRules: [{condition: KernelDeadlock, for: <duration 1m>, taint: 'sick:NoSchedule', drain: true}]
  steps:
  - {at: 0s, usage: {workload: deploy/web, memory: <quantity 512Mi>, ephemeralStorage: <quantity 1Mi>, inodes: <whole 10>, pids: <whole 10>}}
  - {at: 0s, usage: {workload: sts/db, memory: <quantity 512Mi>}}
  - {at: 5s, usage: {node: a, memory: <quantity 1Gi>, unusedImages: <quantity 1Gi>, deadContainers: <quantity 1Gi>}}
  - {at: 10s, signal: {node: b, name: nodefs.available, value: <level 50%>}}
  - {at: 20s, apply: {file: second.yaml}}
  - {at: 1m, drain: {zone: z2, timeout: <step 5m>}}
  - {at: 2m, fail: {zone: z1}}
  - {at: 3m, stockOut: {pool: general, for: <step 1m>}}
  - {at: 10m, recover: {zone: z1}}
  - {at: 11m, condition: {zone: z1, type: KernelDeadlock}}
  - {at: 15m, roll: {pool: general, maxSurge: <share 1>, maxUnavailable: <count 1>}}
  expect:
  - {workload: deploy/web, minServing: <count 1>, recoversWithin: <duration 10m>}
  - {maxNodes: <count 5>}
