apiVersion: v1
kind: Pod
metadata: {name: be, namespace: default}
spec:
  containers:
  - {name: main, image: 'registry.example/pause:3.10'}
  nodeName: worker-1
---
apiVersion: v1
kind: Pod
metadata: {name: be-tol, namespace: default}
spec:
  containers:
  - {name: main, image: 'registry.example/pause:3.10'}
  tolerations:
  - {operator: Exists}
---
apiVersion: v1
kind: Pod
metadata: {name: burst, namespace: default}
spec:
  containers:
  - name: main
    image: registry.example/pause:3.10
    resources:
      requests: {cpu: 200m}
  nodeName: worker-1
---
apiVersion: v1
kind: Pod
metadata: {name: burst-sched, namespace: default}
spec:
  containers:
  - name: main
    image: registry.example/pause:3.10
    resources:
      requests: {cpu: 200m}
---
apiVersion: v1
kind: Pod
metadata: {name: crit, namespace: default}
spec:
  containers:
  - {name: main, image: 'registry.example/pause:3.10'}
  nodeName: worker-1
  priorityClassName: system-node-critical
