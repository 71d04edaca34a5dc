apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: old-1, resourceVersion: "1", creationTimestamp: "2024-01-01T00:00:00Z"}
    status: &room
      capacity: {cpu: "4", memory: 8Gi, pods: "110"}
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Node
    metadata: {name: old-2, resourceVersion: "2", creationTimestamp: "2024-01-11T00:00:00Z"}
    status: *room
  - apiVersion: v1
    kind: Pod
    metadata:
      name: queue-abcde
      namespace: shop
      resourceVersion: "3"
      creationTimestamp: "2024-01-06T00:00:00Z"
      ownerReferences: [{apiVersion: example.com/v1, kind: Queue, name: queue, uid: q, controller: true}]
    spec:
      nodeName: old-1
      containers: [{name: queue, image: "queue:1", env: [{name: KEPT, value: "yes"}]}]
    status:
      phase: Running
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: crasher, namespace: shop, resourceVersion: "4", creationTimestamp: "2024-01-06T00:00:00Z"}
    spec:
      nodeName: old-2
      containers: [{name: main, image: "crasher:1"}]
    status:
      phase: Running
      conditions: [{type: Ready, status: "False"}]
      containerStatuses: [{name: main, ready: false, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: agent-abcde
      namespace: tools
      resourceVersion: "5"
      labels: {app: agent}
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: a, controller: true}]
    spec:
      nodeName: old-1
      containers: [{name: agent, image: "agent:1"}]
    status: {phase: Running}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, namespace: shop}
    data: {size: "3"}
