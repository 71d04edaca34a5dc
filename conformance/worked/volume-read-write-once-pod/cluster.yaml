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
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels: {kubernetes.io/hostname: worker-2}
status:
  capacity: {cpu: '8', memory: 32Gi, ephemeral-storage: 100Gi, pods: '100'}
  allocatable: {cpu: 7900m, memory: 31Gi, ephemeral-storage: 90Gi, pods: '100'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-d}
spec:
  storageClassName: disk
  accessModes: [ReadWriteOncePod]
  capacity: {storage: 10Gi}
  csi: {driver: disk.csi.example.com, volumeHandle: vol-d}
  claimRef: {namespace: default, name: d}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: d
  namespace: default
  annotations: {pv.kubernetes.io/bind-completed: 'yes'}
spec:
  storageClassName: disk
  accessModes: [ReadWriteOncePod]
  resources:
    requests: {storage: 1Gi}
  volumeName: pv-d
status: {phase: Bound}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: app, namespace: default, uid: uid-app}
spec:
  replicas: 1
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
    spec:
      containers:
      - name: main
        image: registry.example/pause:3.10
        resources:
          requests: {cpu: 200m}
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: d}
---
apiVersion: v1
kind: Pod
metadata:
  name: app-a
  namespace: default
  labels: {app: app}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: app, uid: uid-app, controller: true}
spec:
  containers:
  - name: main
    image: registry.example/pause:3.10
    resources:
      requests: {cpu: 200m}
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: d}
  nodeName: worker-1
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
  containerStatuses:
  - name: main
    image: registry.example/pause:3.10
    ready: true
    restartCount: 0
    state:
      running: {}
