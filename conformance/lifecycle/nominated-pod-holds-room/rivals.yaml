apiVersion: v1
kind: Pod
metadata: {name: lower}
spec:
  priorityClassName: low
  nodeSelector: {kubernetes.io/hostname: worker-1}
  tolerations: [{operator: Exists}]
  containers: [{name: main, image: "example.com/lower:1", resources: {requests: {cpu: "1"}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: lower-small}
spec:
  priorityClassName: low
  nodeSelector: {kubernetes.io/hostname: worker-1}
  tolerations: [{operator: Exists}]
  containers: [{name: main, image: "example.com/lower-small:1", resources: {requests: {cpu: 500m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: higher}
spec:
  priorityClassName: highest
  nodeSelector: {kubernetes.io/hostname: worker-1}
  tolerations: [{operator: Exists}]
  containers: [{name: main, image: "example.com/higher:1", resources: {requests: {cpu: 500m}}}]
