apiVersion: v1
kind: Pod
metadata: {name: gated}
spec:
  priorityClassName: high
  schedulingGates: [{name: example.com/quota}, {name: example.com/review}]
  containers: [{name: main, image: "example.com/gated:1", resources: {requests: {cpu: "3"}}}]
