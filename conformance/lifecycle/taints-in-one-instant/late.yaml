apiVersion: v1
kind: Pod
metadata: {name: late}
spec:
  nodeSelector: {kubernetes.io/hostname: worker-1}
  tolerations:
  - {key: long, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
  - {key: short, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
  containers:
  - {name: main, image: 'example.com/late:1'}
