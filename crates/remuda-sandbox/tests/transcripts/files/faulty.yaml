# Each is refused or warned of.
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, ports: [{containerPort: 80, name: Bad_name}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, ports: [{containerPort: 80, name: averyveryverylongname}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, ports: [{containerPort: 80, name: a}, {containerPort: 81, name: a}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, ports: [{containerPort: 80, protocol: tcp}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, ports: [{name: a}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, ports: [{containerPort: 80, hostPort: 70000}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, env: [{value: a}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, env: [{name: A, value: a}, {name: A, value: b}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, env: [{name: A, valueFrom: {secretKeyRef: {name: s}}}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, env: [{name: A, valueFrom: {}}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, envFrom: [{}]}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, livenessProbe: {periodSeconds: 3}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, livenessProbe: {httpGet: {port: 80}, tcpSocket: {port: 80}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, livenessProbe: {httpGet: {port: 80}, successThreshold: 2}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, readinessProbe: {httpGet: {path: /}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, readinessProbe: {httpGet: {port: "80"}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: -1}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, lifecycle: {preStop: {}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, resources: {requests: {cpu: -1}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, resources: {requests: {nvidia.com/gpu: 1}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, resources: {requests: {memory: 100m}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, volumeMounts: [{name: v}]}], volumes: [{name: v}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /a}]}], volumes: [{name: v}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /a, subPath: /b}]}], volumes: [{name: v}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], volumes: [{name: v, emptyDir: {}, hostPath: {path: /a}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], volumes: [{name: v, configMap: {}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], volumes: [{name: v, secret: {}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], volumes: [{name: v, persistentVolumeClaim: {}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], volumes: [{name: v, hostPath: {}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], dnsPolicy: Nope}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], restartPolicy: Nope}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], hostname: A_b}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], serviceAccountName: A_b}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], activeDeadlineSeconds: 0}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], nodeSelector: {a: "b c"}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], nodeSelector: {beta.kubernetes.io/os: linux}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], securityContext: {runAsUser: -1}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], tolerations: [{key: "a b", operator: Exists}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: Nope, labelSelector: {}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, image: i}], initContainers: [{name: i, image: i, readinessProbe: {tcpSocket: {port: 1}}}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: x}, spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0}}, selector: {matchLabels: {app: x}}, template: {metadata: {labels: {app: x}}, spec: {containers: [{name: c, image: i}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: x}, spec: {strategy: {rollingUpdate: {maxUnavailable: 200%}}, selector: {matchLabels: {app: x}}, template: {metadata: {labels: {app: x}}, spec: {containers: [{name: c, image: i}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: x}, spec: {strategy: {rollingUpdate: {maxSurge: many}}, selector: {matchLabels: {app: x}}, template: {metadata: {labels: {app: x}}, spec: {containers: [{name: c, image: i}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: x}, spec: {minReadySeconds: 700, selector: {matchLabels: {app: x}}, template: {metadata: {labels: {app: x}}, spec: {containers: [{name: c, image: i}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: x}, spec: {revisionHistoryLimit: -1, selector: {matchLabels: {app: x}}, template: {metadata: {labels: {app: x}}, spec: {containers: [{name: c, image: i}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: x}, spec: {template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: x}, spec: {}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: x}, spec: {selector: {matchLabels: {app: x}}, template: {metadata: {labels: {app: x}}, spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: x}, spec: {parallelism: -1, template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: x}, spec: {completionMode: Indexed, parallelism: 2, template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: x}, spec: {template: {spec: {containers: [{name: c, image: i}]}}}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: x}, spec: {schedule: '* * * * *', concurrencyPolicy: No1, jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {ports: [{port: 80, name: a}, {port: 81, name: a}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {ports: [{port: 80, name: A_}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {ports: [{port: 80, protocol: HTTP}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {ports: [{port: 80, targetPort: "8080"}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {type: ExternalName}}
---
{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {type: NodePort, clusterIP: None, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {sessionAffinity: Yes1, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {externalTrafficPolicy: Local, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: x}, type: kubernetes.io/tls}
---
{apiVersion: v1, kind: Secret, metadata: {name: x}, type: kubernetes.io/dockerconfigjson}
---
{apiVersion: v1, kind: Secret, metadata: {name: x}, type: kubernetes.io/basic-auth}
---
{apiVersion: v1, kind: Secret, metadata: {name: x}, type: kubernetes.io/ssh-auth}
---
{apiVersion: v1, kind: Secret, metadata: {name: x}, type: kubernetes.io/service-account-token}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: x, finalizers: [plain]}, data: {}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: x, labels: {a/b/c: d}}, data: {}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: x, labels: {A_/b: d}}, data: {}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: x}, spec: {}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: x}, spec: {accessModes: [RWO], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: x}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 0}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: x}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: x}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, local: {path: /a}}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: x}, provisioner: a, volumeBindingMode: Late}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: x}, provisioner: a, reclaimPolicy: Keep}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: x}, spec: {minAvailable: 150%}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: x}, spec: {minAvailable: -1}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: x}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, minReplicas: 5, maxReplicas: 2}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: x}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: x}, spec: {rules: [{http: {paths: [{path: /, backend: {service: {name: a, port: {number: 1}}}}]}}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: x}, spec: {rules: [{host: A_b, http: {paths: [{path: a, pathType: Prefix, backend: {service: {name: a}}}]}}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: x, annotations: {kubernetes.io/ingress.class: a}}, spec: {defaultBackend: {service: {name: a, port: {number: 1}}}}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: x}, spec: {policyTypes: [Both]}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: x}, spec: {ingress: [{from: [{ipBlock: {cidr: nope}}]}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: x}, rules: [{resources: [pods]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: x}, roleRef: {kind: Nope, name: a}, subjects: [{kind: Robot, name: a}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: x}, roleRef: {kind: ClusterRole, name: a}, subjects: [{kind: ServiceAccount, name: a}]}
