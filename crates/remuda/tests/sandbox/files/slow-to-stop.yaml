apiVersion: v1
kind: Node
metadata: {name: busy, labels: {remuda.dev/pool: general, node.kubernetes.io/instance-type: m5.xlarge}}
status: {capacity: {cpu: '4', memory: 16Gi}}
---
apiVersion: v1
kind: Node
metadata: {name: idle, labels: {remuda.dev/pool: general, node.kubernetes.io/instance-type: m5.xlarge}}
status: {capacity: {cpu: '4', memory: 16Gi}}
---
apiVersion: v1
kind: Pod
metadata: {name: large}
spec:
  nodeName: busy
  containers: [{name: main, image: large, resources: {requests: {cpu: '3'}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: slow
  annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'}
spec:
  nodeName: idle
  terminationGracePeriodSeconds: 3600
  containers: [{name: main, image: slow, lifecycle: {preStop: {sleep: {seconds: 1800}}}}]
