apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: web}}
      containers:
        - name: web
          image: example.com/shop/web:1.0
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 512Mi}
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 5}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec:
  maxUnavailable: 25%
  selector: {matchLabels: {app: web}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: catalog
  namespace: shop
spec:
  replicas: 3
  selector: {matchLabels: {app: catalog}}
  template:
    metadata: {labels: {app: catalog}}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: catalog}}
      containers:
        - name: catalog
          image: example.com/shop/catalog:1.0
          resources:
            requests: {cpu: 400m, memory: 1Gi}
            limits: {memory: 1Gi}
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 10}
---
# It leaves a dead node after 30 s, not the usual 300 s.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
spec:
  replicas: 3
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      priorityClassName: revenue
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: checkout}}
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
      containers:
        - name: checkout
          image: example.com/shop/checkout:1.0
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 10}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: checkout, namespace: shop}
spec:
  minAvailable: 2
  selector: {matchLabels: {app: checkout}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments
  namespace: shop
spec:
  replicas: 2
  selector: {matchLabels: {app: payments}}
  template:
    metadata: {labels: {app: payments}}
    spec:
      priorityClassName: revenue
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {app: payments}}
      containers:
        - name: payments
          image: example.com/shop/payments:1.0
          resources:
            requests: {cpu: 300m, memory: 512Mi}
            limits: {memory: 512Mi}
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 15}
---
# One replica, under a budget that can never spare it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop
spec:
  replicas: 1
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers:
        - name: cart
          image: example.com/shop/cart:1.0
          resources:
            requests: {cpu: 300m, memory: 512Mi}
            limits: {memory: 512Mi}
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 7}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: cart, namespace: shop}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: cart}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  namespace: shop
spec:
  replicas: 2
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers:
        - name: search
          image: example.com/shop/search:1.0
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 45}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mailer
  namespace: shop
spec:
  replicas: 1
  selector: {matchLabels: {app: mailer}}
  template:
    metadata: {labels: {app: mailer}}
    spec:
      containers:
        - name: mailer
          image: example.com/shop/mailer:1.0
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 128Mi}
          readinessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 2}
