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
apiVersion: v1
kind: Node
metadata: {name: small, labels: {kubernetes.io/hostname: small, size: small}}
spec: {taints: [{key: small, effect: NoSchedule}]}
status:
  capacity: {cpu: "1", memory: 64Gi, pods: "110"}
  allocatable: {cpu: "1", memory: 64Gi, pods: "110"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plain}
spec:
  replicas: 1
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
metadata: {name: behaved}
spec:
  replicas: 1
  selector: {matchLabels: {app: behaved}}
  template:
    metadata: {labels: {app: behaved}}
    spec:
      containers:
        - {name: main, image: "example.com/behaved:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: behaved}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: behaved}
  minReplicas: 1
  maxReplicas: 12
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 60}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: paced}
spec:
  replicas: 2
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
  maxReplicas: 7
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
  behavior:
    scaleUp:
      selectPolicy: Min
      policies: [{type: Pods, value: 2, periodSeconds: 25}, {type: Percent, value: 50, periodSeconds: 25}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: two-metrics}
spec:
  replicas: 2
  serviceName: two-metrics
  selector: {matchLabels: {app: two-metrics}}
  template:
    metadata: {labels: {app: two-metrics}}
    spec:
      containers:
        - {name: main, image: "example.com/two-metrics:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: two-metrics}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: two-metrics}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
    - {type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 100Mi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: one-container}
spec:
  replicas: 2
  selector: {matchLabels: {app: one-container}}
  template:
    metadata: {labels: {app: one-container}}
    spec:
      containers:
        - {name: main, image: "example.com/one-container:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
        - {name: proxy, image: "example.com/proxy:1", resources: {requests: {cpu: 200m}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: one-container}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: one-container}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - type: ContainerResource
      containerResource: {name: cpu, container: main, target: {type: Utilization, averageUtilization: 50}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-request}
spec:
  replicas: 2
  selector: {matchLabels: {app: no-request}}
  template:
    metadata: {labels: {app: no-request}}
    spec:
      containers:
        - {name: main, image: "example.com/no-request:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
        - {name: proxy, image: "example.com/proxy:1"}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: no-request}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: no-request}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: tolerant}
spec:
  replicas: 3
  selector: {matchLabels: {app: tolerant}}
  template:
    metadata: {labels: {app: tolerant}}
    spec:
      containers:
        - {name: main, image: "example.com/tolerant:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: tolerant}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: tolerant}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: stopped}
spec:
  replicas: 0
  selector: {matchLabels: {app: stopped}}
  template:
    metadata: {labels: {app: stopped}}
    spec:
      containers:
        - {name: main, image: "example.com/stopped:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: stopped}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: stopped}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: too-few}
spec:
  replicas: 3
  selector: {matchLabels: {app: too-few}}
  template:
    metadata: {labels: {app: too-few}}
    spec:
      containers:
        - {name: main, image: "example.com/too-few:1", resources: {requests: {cpu: 200m, memory: 100Mi}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: too-few}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: too-few}
  minReplicas: 3
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cramped}
spec:
  replicas: 2
  selector: {matchLabels: {app: cramped}}
  template:
    metadata: {labels: {app: cramped}}
    spec:
      nodeSelector: {size: small}
      tolerations: [{key: small, operator: Exists}]
      containers:
        - {name: main, image: "example.com/cramped:1", resources: {requests: {cpu: 400m}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: cramped}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: cramped}
  minReplicas: 1
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
