apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: revenue}
value: 1000
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: gp3
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs, namespace: kube-system}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      priorityClassName: system-node-critical
      containers:
        - name: logs
          image: example.com/platform/logs:1.0
          resources: {requests: {cpu: 100m, memory: 200Mi}}
