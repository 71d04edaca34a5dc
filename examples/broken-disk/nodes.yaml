apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels:
    kubernetes.io/hostname: worker-1
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.xlarge
    topology.kubernetes.io/zone: us-east-1a
status:
  capacity: {cpu: "4", memory: 16Gi, ephemeral-storage: 100Gi, pods: "58"}
  allocatable: {cpu: 3920m, memory: 14Gi, ephemeral-storage: 90Gi, pods: "58"}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels:
    kubernetes.io/hostname: worker-2
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.xlarge
    topology.kubernetes.io/zone: us-east-1b
status:
  capacity: {cpu: "4", memory: 16Gi, ephemeral-storage: 100Gi, pods: "58"}
  allocatable: {cpu: 3920m, memory: 14Gi, ephemeral-storage: 90Gi, pods: "58"}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-3
  labels:
    kubernetes.io/hostname: worker-3
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m5.xlarge
    topology.kubernetes.io/zone: us-east-1c
status:
  capacity: {cpu: "4", memory: 16Gi, ephemeral-storage: 100Gi, pods: "58"}
  allocatable: {cpu: 3920m, memory: 14Gi, ephemeral-storage: 90Gi, pods: "58"}
