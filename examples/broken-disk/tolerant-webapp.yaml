apiVersion: v1
kind: Pod
metadata: {name: webapp}
spec:
  nodeSelector: {disk: ssd}
  tolerations:
    - {key: question-node, value: broken-disk, effect: NoSchedule}
  containers:
    - name: webapp
      image: example.com/webapp:1.0
