apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}, finalizers: [example.com/cleanup]}
    spec:
      nodeSelector: {agent: "yes"}
      containers:
        - {name: main, image: "example.com/agent:2", resources: {requests: {cpu: 200m, memory: 100Mi}}}
