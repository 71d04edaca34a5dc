apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: batch}
spec:
  minNodeCount: 0
  maxNodeCount: 5
  instanceType: m5.2xlarge
  labels: {role: batch}
  taints: [{key: dedicated, value: batch, effect: NoSchedule}]
