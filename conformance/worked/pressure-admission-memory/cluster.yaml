apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {kubernetes.io/hostname: worker-1}
status:
  capacity: {cpu: '8', memory: 32Gi, ephemeral-storage: 100Gi, pods: '100'}
  allocatable: {cpu: 7900m, memory: 31Gi, ephemeral-storage: 90Gi, pods: '100'}
  conditions:
  - {type: Ready, status: 'True'}
