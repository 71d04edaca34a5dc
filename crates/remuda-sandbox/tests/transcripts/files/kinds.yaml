apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db, labels: {set: kinds}}
  spec:
    serviceName: db
    selector: {matchExpressions: [{key: app, operator: In, values: [db, base]}]}
    template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "postgres:17"}]}}
    volumeClaimTemplates:
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1.5Gi}}}}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: logs, labels: {set: kinds}}
  spec:
    selector: {matchLabels: {app: logs}}
    template: {metadata: {labels: {app: logs}}, spec: {nodeSelector: {os: linux}, containers: [{name: logs, image: logs}]}}
- apiVersion: v1
  kind: ReplicationController
  metadata: {name: old, labels: {set: kinds}}
  spec: {template: {metadata: {labels: {app: old}}, spec: {containers: [{name: old, image: old}]}}}
- apiVersion: v1
  kind: Service
  metadata: {name: db, labels: {set: kinds}}
  spec: {clusterIP: None, selector: {app: db}, ports: [{port: 5432}]}
- apiVersion: v1
  kind: Service
  metadata: {name: front, labels: {set: kinds}}
  spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80, targetPort: http, nodePort: 30080}]}
- apiVersion: v1
  kind: Secret
  metadata: {name: login, labels: {set: kinds}}
  stringData: {user: ann}
- apiVersion: v1
  kind: LimitRange
  metadata: {name: limits, labels: {set: kinds}}
  spec: {limits: [{type: Container, max: {cpu: 2}}]}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: front, labels: {set: kinds}}
  spec:
    rules: [{host: example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: front, port: {number: 80}}}}]}}]
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: {name: closed, labels: {set: kinds}}
  spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: fast, labels: {set: kinds}, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
  provisioner: example.com/disk
- apiVersion: autoscaling/v1
  kind: HorizontalPodAutoscaler
  metadata: {name: db, labels: {set: kinds}}
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, maxReplicas: 3, targetCPUUtilizationPercentage: 60}
- apiVersion: events.k8s.io/v1
  kind: Event
  metadata: {name: db.1, labels: {set: kinds}}
  eventTime: "2025-01-01T00:00:00.000000Z"
  regarding: {kind: StatefulSet, name: db, namespace: default}
  reportingController: example.com/tester
  reportingInstance: one
  action: Test
  reason: Tested
  type: Normal
  note: All is well
