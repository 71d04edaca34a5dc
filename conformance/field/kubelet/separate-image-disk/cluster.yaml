apiVersion: v1
kind: Node
metadata: {name: guest}
status:
  capacity: {cpu: '1', memory: 1511164Ki, ephemeral-storage: 1992552Ki, pods: '110'}
  allocatable: {cpu: '1', memory: 1408764Ki, ephemeral-storage: '1836335921', pods: '110'}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: low}
value: -10
---
apiVersion: v1
kind: Pod
metadata: {name: volume}
spec:
  nodeName: guest
  containers:
  - name: app
    image: localhost/busybox:1
    volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: layer}
spec:
  nodeName: guest
  containers:
  - name: app
    image: localhost/busybox:1
---
apiVersion: v1
kind: Pod
metadata: {name: low}
spec:
  nodeName: guest
  priorityClassName: low
  containers:
  - name: app
    image: localhost/busybox:1
    resources: {requests: {ephemeral-storage: 50Mi}}
    volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: limited}
spec:
  nodeName: guest
  containers:
  - name: small
    image: localhost/busybox:1
    resources: {limits: {ephemeral-storage: 20Mi}}
  - name: large
    image: localhost/busybox:1
    resources: {limits: {ephemeral-storage: 500Mi}}
