apiVersion: v1
kind: Pod
metadata: {name: named-no-schedule}
spec:
  nodeName: worker-3
  containers:
  - {name: main, image: 'example.com/named-no-schedule:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: named-timed}
spec:
  nodeName: worker-2
  tolerations:
  - {key: mode, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
  containers:
  - {name: main, image: 'example.com/named-timed:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: named-no-execute}
spec:
  nodeName: worker-2
  containers:
  - {name: main, image: 'example.com/named-no-execute:1'}
