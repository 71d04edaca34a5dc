apiVersion: v1
kind: Pod
metadata: {name: webapp}
spec:
  nodeSelector: {disk: ssd}
  containers:
    - name: webapp
      image: example.com/webapp:1.0
