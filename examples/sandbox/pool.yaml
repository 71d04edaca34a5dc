apiVersion: multicloud.cluster.gke.io/v1
kind: AWSCluster
metadata: {name: demo}
spec:
  region: us-east-1
  controlPlane: {version: 1.34.3, instanceType: m5.large}
---
apiVersion: multicloud.cluster.gke.io/v1
kind: AWSNodePool
metadata: {name: general}
spec:
  clusterName: demo
  version: 1.34.3
  region: us-east-1
  minNodeCount: 2
  maxNodeCount: 4
  instanceType: m5.large
