apiVersion: v1
kind: Pod
metadata: {name: lengthened}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-2}
  tolerations:
  - {key: mode, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  containers:
  - {name: main, image: 'example.com/lengthened:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: shortened}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-2}
  tolerations:
  - {key: mode, operator: Exists, effect: NoExecute, tolerationSeconds: 1}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  containers:
  - {name: main, image: 'example.com/shortened:1'}
---
apiVersion: v1
kind: Pod
metadata: {name: unlimited}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-2}
  tolerations:
  - {key: mode, operator: Exists, effect: NoExecute}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  containers:
  - {name: main, image: 'example.com/unlimited:1'}
