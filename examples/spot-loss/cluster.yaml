apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-east-1}
managedNodeGroups:
  - {name: steady, instanceType: m5.xlarge, desiredCapacity: 1}
  - {name: spot, instanceType: m5.xlarge, desiredCapacity: 3, spot: true}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: example.com/web:1.0
          resources: {requests: {cpu: 500m, memory: 1Gi}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: eks.amazonaws.com/capacityType
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector: {matchLabels: {app: web}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search}
spec:
  replicas: 3
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      nodeSelector: {eks.amazonaws.com/capacityType: SPOT}
      containers:
        - name: search
          image: example.com/search:1.0
          resources: {requests: {cpu: "2", memory: 4Gi}}
