apiVersion: apps/v1
kind: Deployment
metadata: {name: scaled}
spec:
  replicas: 4
  strategy:
    rollingUpdate: {maxSurge: 2, maxUnavailable: 1}
  selector:
    matchLabels: {app: scaled}
  template:
    metadata:
      labels: {app: scaled}
    spec:
      nodeSelector: {pool: none}
      containers:
      - {name: main, image: 'example.com/scaled:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rolled-over}
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 1}
  selector:
    matchLabels: {app: rolled-over}
  template:
    metadata:
      labels: {app: rolled-over}
    spec:
      nodeSelector: {pool: none}
      containers:
      - {name: main, image: 'example.com/rolled-over:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rolled-back}
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 1}
  selector:
    matchLabels: {app: rolled-back}
  template:
    metadata:
      labels: {app: rolled-back}
    spec:
      nodeSelector: {pool: none}
      containers:
      - {name: main, image: 'example.com/rolled-back:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: paced}
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  minReadySeconds: 4
  selector:
    matchLabels: {app: paced}
  template:
    metadata:
      labels: {app: paced}
    spec:
      containers:
      - {name: main, image: 'example.com/paced:2'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: paused}
spec:
  replicas: 2
  paused: true
  selector:
    matchLabels: {app: paused}
  template:
    metadata:
      labels: {app: paused}
    spec:
      containers:
      - {name: main, image: 'example.com/paused:2'}
