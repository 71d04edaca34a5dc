apiVersion: v1
kind: Pod
metadata: {name: preemptor}
spec:
  priorityClassName: high
  nodeSelector: {kubernetes.io/hostname: worker-1}
  tolerations: [{operator: Exists}]
  containers: [{name: main, image: "example.com/preemptor:1", resources: {requests: {cpu: "3"}}}]
