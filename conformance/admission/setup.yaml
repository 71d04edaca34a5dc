# What the cluster holds while the cases are tried.
--- {apiVersion: v1, kind: Namespace, metadata: {name: ranged}}
--- {apiVersion: v1, kind: Namespace, metadata: {name: capped}}
--- {apiVersion: v1, kind: Namespace, metadata: {name: floored}}
--- {apiVersion: v1, kind: LimitRange, metadata: {name: a, namespace: ranged}, spec: {limits: [{type: Container, default: {cpu: 500m}, defaultRequest: {cpu: 100m, memory: 64Mi}}]}}
--- {apiVersion: v1, kind: LimitRange, metadata: {name: a, namespace: capped}, spec: {limits: [{type: Container, max: {cpu: 2}, maxLimitRequestRatio: {cpu: 4}}, {type: Pod, max: {cpu: 3}}]}}
--- {apiVersion: v1, kind: LimitRange, metadata: {name: a, namespace: floored}, spec: {limits: [{type: Container, min: {memory: 32Mi}}, {type: PersistentVolumeClaim, max: {storage: 1Ti}}]}}
--- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 10, globalDefault: true}
--- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 500, preemptionPolicy: Never}
--- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: vm, overhead: {podFixed: {cpu: 250m, memory: 120Mi}}, scheduling: {nodeSelector: {runtime: vm}, tolerations: [{key: vm, operator: Exists}]}}
