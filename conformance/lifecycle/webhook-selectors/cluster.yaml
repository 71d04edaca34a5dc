apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {kubernetes.io/hostname: worker-1}}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: worker-2, labels: {kubernetes.io/hostname: worker-2}}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: worker-3, labels: {kubernetes.io/hostname: worker-3}}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Namespace
metadata: {name: exempt, labels: {policy: skip}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: policy, namespace: default}
spec:
  replicas: 1
  selector: {matchLabels: {app: policy}}
  template:
    metadata: {labels: {app: policy}}
    spec:
      containers: [{name: main, image: "example.com/policy:1", resources: {requests: {cpu: 100m}}}]
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-1]}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: plain, namespace: default}
spec:
  replicas: 0
  selector: {matchLabels: {app: plain}}
  template:
    metadata: {labels: {app: plain}}
    spec:
      containers: [{name: main, image: "example.com/plain:1", resources: {requests: {cpu: 100m}}}]
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checked, namespace: default}
spec:
  replicas: 0
  selector: {matchLabels: {app: checked}}
  template:
    metadata: {labels: {app: checked, checked: strictly}}
    spec:
      containers: [{name: main, image: "example.com/checked:1", resources: {requests: {cpu: 100m}}}]
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checked, namespace: exempt}
spec:
  replicas: 0
  selector: {matchLabels: {app: checked}}
  template:
    metadata: {labels: {app: checked, checked: strictly}}
    spec:
      containers: [{name: main, image: "example.com/checked:1", resources: {requests: {cpu: 100m}}}]
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: lenient, namespace: default}
spec:
  replicas: 0
  selector: {matchLabels: {app: lenient}}
  template:
    metadata: {labels: {app: lenient, checked: leniently}}
    spec:
      containers: [{name: main, image: "example.com/lenient:1", resources: {requests: {cpu: 100m}}}]
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
---
apiVersion: v1
kind: Service
metadata: {name: policy, namespace: default}
spec: {selector: {app: policy}, ports: [{port: 443}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: policy}
webhooks:
  - name: strict.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: default, name: policy}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: ["pods/*"]}]
    objectSelector: {matchLabels: {checked: strictly}}
    namespaceSelector: {matchExpressions: [{key: policy, operator: DoesNotExist}]}
  - name: lenient.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: default, name: policy}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    failurePolicy: Ignore
  - name: others.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: default, name: policy}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
