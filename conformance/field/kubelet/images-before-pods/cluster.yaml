apiVersion: v1
kind: Node
metadata: {name: guest}
status:
  capacity: {cpu: '1', memory: 1511164Ki, ephemeral-storage: 1992552Ki, pods: '110'}
  allocatable: {cpu: '1', memory: 1408764Ki, ephemeral-storage: '1836335921', pods: '110'}
---
apiVersion: v1
kind: Pod
metadata: {name: large}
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
metadata: {name: small}
spec:
  nodeName: guest
  containers:
  - name: app
    image: localhost/busybox:1
    volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, emptyDir: {}}]
