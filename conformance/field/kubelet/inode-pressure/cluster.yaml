apiVersion: v1
kind: Node
metadata: {name: guest}
status:
  capacity: {cpu: '1', memory: 1511164Ki, ephemeral-storage: 1992552Ki, pods: '110'}
  allocatable: {cpu: '1', memory: 1408764Ki, ephemeral-storage: '1836335921', pods: '110'}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: v1
kind: Pod
metadata: {name: many}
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
metadata: {name: idle}
spec:
  nodeName: guest
  containers:
  - name: app
    image: localhost/busybox:1
---
apiVersion: v1
kind: Pod
metadata: {name: requesting}
spec:
  nodeName: guest
  containers:
  - name: app
    image: localhost/busybox:1
    resources: {requests: {ephemeral-storage: 10Mi}}
    volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: most}
spec:
  nodeName: guest
  priorityClassName: high
  containers:
  - name: app
    image: localhost/busybox:1
    volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, emptyDir: {}}]
