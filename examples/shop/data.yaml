apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  namespace: shop
spec:
  replicas: 1
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      priorityClassName: revenue
      containers:
        - name: db
          image: example.com/shop/db:1.0
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 20}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 100Gi}}
---
# It needs two of its three members.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: queue
  namespace: shop
  annotations: {remuda.dev/min-serving: "2"}
spec:
  replicas: 3
  serviceName: queue
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: queue}}
  template:
    metadata: {labels: {app: queue}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector: {matchLabels: {app: queue}}
      containers:
        - name: queue
          image: example.com/shop/queue:1.0
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 15}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: queue, namespace: shop}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: queue}}
