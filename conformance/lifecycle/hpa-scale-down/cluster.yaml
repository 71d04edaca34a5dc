apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {kubernetes.io/hostname: worker-1}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: worker-2, labels: {kubernetes.io/hostname: worker-2}}
status:
  capacity: {cpu: "16", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plain}
spec:
  replicas: 6
  selector: {matchLabels: {app: plain}}
  template:
    metadata: {labels: {app: plain}}
    spec:
      containers:
        - {name: main, image: "example.com/plain:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: plain}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: plain}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dip}
spec:
  replicas: 6
  selector: {matchLabels: {app: dip}}
  template:
    metadata: {labels: {app: dip}}
    spec:
      containers:
        - {name: main, image: "example.com/dip:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: dip}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: dip}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: paced}
spec:
  replicas: 6
  selector: {matchLabels: {app: paced}}
  template:
    metadata: {labels: {app: paced}}
    spec:
      containers:
        - {name: main, image: "example.com/paced:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: paced}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: paced}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 0
      policies: [{type: Percent, value: 30, periodSeconds: 25}, {type: Pods, value: 1, periodSeconds: 25}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: never}
spec:
  replicas: 6
  selector: {matchLabels: {app: never}}
  template:
    metadata: {labels: {app: never}}
    spec:
      containers:
        - {name: main, image: "example.com/never:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: never}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: never}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
  behavior:
    scaleDown: {selectPolicy: Disabled}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hesitant}
spec:
  replicas: 6
  selector: {matchLabels: {app: hesitant}}
  template:
    metadata: {labels: {app: hesitant}}
    spec:
      containers:
        - {name: main, image: "example.com/hesitant:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: hesitant}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hesitant}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
  behavior:
    scaleUp: {stabilizationWindowSeconds: 40}
