# What a snapshot keeps of each kind. Whatever is not named here is left out.
#
# A text names the fields to keep whole. A map says what to keep of each of its fields, where `true` keeps all and
# "*" stands for any other field. What is said of a list holds for each item. Words with `=` are rules in `redact.rs`.
parts:
  metadata: &metadata
    name: true
    namespace: true
    resourceVersion: true
    generation: true
    creationTimestamp: true
    deletionTimestamp: true
    deletionGracePeriodSeconds: true
    finalizers: true
    labels: true
    annotations: =annotations
    ownerReferences: apiVersion kind name controller
  conditions: &conditions type status reason lastTransitionTime lastHeartbeatTime
  claimSpec: &claimSpec accessModes resources selector storageClassName volumeMode volumeName
  claimTemplate: &claimTemplate
    metadata: {name: true, annotations: =annotations}
    spec: *claimSpec
  container: &container
    name: true
    image: =image
    resources: true
    ports: {containerPort: true, hostPort: true, hostIP: =address, protocol: true}
    restartPolicy: true
    readinessProbe: initialDelaySeconds
    startupProbe: initialDelaySeconds
    lifecycle: {preStop: =sleep}
  podSpec: &podSpec
    activeDeadlineSeconds: true
    affinity: true
    containers: *container
    hostNetwork: true
    initContainers: *container
    nodeName: true
    nodeSelector: true
    os: true
    overhead: true
    preemptionPolicy: true
    priority: true
    priorityClassName: true
    resourceClaims: name
    resources: true
    restartPolicy: true
    runtimeClassName: true
    schedulerName: true
    schedulingGates: true
    # Newer than 1.34. That they are set is all that counts.
    evictionInterceptors: {}
    evictionResponders: {}
    schedulingGroup: {}
    workloadRef: {}
    terminationGracePeriodSeconds: true
    tolerations: true
    topologySpreadConstraints: true
    volumes:
      name: true
      persistentVolumeClaim: claimName
      emptyDir: true
      ephemeral: {volumeClaimTemplate: *claimTemplate}
      "*": {}
  containerStatus: &containerStatus
    name: true
    allocatedResources: true
    lastState: {terminated: reason}
    ready: true
    resources: requests
    restartCount: true
    state: {running: startedAt, waiting: reason, terminated: exitCode reason}
  workload: &workload
    metadata: *metadata
    spec:
      activeDeadlineSeconds: true
      backoffLimit: true
      backoffLimitPerIndex: true
      completionMode: true
      completions: true
      maxFailedIndexes: true
      minReadySeconds: true
      ordinals: true
      parallelism: true
      paused: true
      podFailurePolicy: true
      podManagementPolicy: true
      podReplacementPolicy: true
      progressDeadlineSeconds: true
      replicas: true
      selector: true
      strategy: true
      successPolicy: true
      suspend: true
      template:
        metadata: {labels: true, annotations: =annotations, finalizers: true}
        spec: *podSpec
      updateStrategy: true
      volumeClaimTemplates: *claimTemplate
    status:
      completedIndexes: true
      conditions: *conditions
      currentNumberScheduled: true
      failed: true
      failedIndexes: true
      observedGeneration: true
      succeeded: true
      updateRevision: true
      updatedNumberScheduled: true

Node:
  metadata: *metadata
  spec: taints unschedulable providerID
  status:
    allocatable: true
    capacity: true
    conditions: *conditions
    images: true
    nodeInfo: kubeletVersion
    volumesAttached: {name: =volume}
Pod:
  metadata: *metadata
  spec: *podSpec
  status:
    conditions: *conditions
    containerStatuses: *containerStatus
    initContainerStatuses: *containerStatus
    nominatedNodeName: true
    phase: true
    reason: true
    startTime: true
Deployment: *workload
ReplicaSet: *workload
ReplicationController: *workload
StatefulSet: *workload
DaemonSet: *workload
Job: *workload
Rollout:
  metadata: *metadata
  spec:
    minReadySeconds: true
    replicas: true
    selector: true
    strategy: {blueGreen: {}, canary: maxSurge maxUnavailable}
    template:
      metadata: {labels: true, annotations: =annotations}
      spec: *podSpec
    workloadRef: kind name
Cluster: {metadata: *metadata, spec: instances}
ResourceQuota: {metadata: *metadata, spec: hard scopes scopeSelector}
ValidatingWebhookConfiguration: &webhookConfiguration
  metadata: *metadata
  webhooks:
    name: true
    clientConfig: {service: namespace name}
    failurePolicy: true
    matchConditions: name
    namespaceSelector: true
    objectSelector: true
    rules: true
MutatingWebhookConfiguration: *webhookConfiguration
Service: {metadata: *metadata, spec: selector type}
LimitRange: {metadata: *metadata, spec: true}
PodDisruptionBudget: {metadata: *metadata, spec: true, status: disruptionsAllowed}
HorizontalPodAutoscaler:
  metadata: *metadata
  spec:
    behavior: true
    maxReplicas: true
    metrics: type resource containerResource
    minReplicas: true
    scaleTargetRef: true
ScaledObject:
  metadata: *metadata
  spec:
    advanced: {horizontalPodAutoscalerConfig: behavior, scalingModifiers: {}}
    idleReplicaCount: true
    maxReplicaCount: true
    minReplicaCount: true
    scaleTargetRef: kind name
    triggers: =trigger
PriorityClass: {metadata: *metadata, value: true, globalDefault: true, preemptionPolicy: true}
RuntimeClass: {metadata: *metadata, handler: true, overhead: true, scheduling: true}
StorageClass:
  metadata: *metadata
  allowedTopologies: true
  # Only those that tell how far a volume reaches. Others may name keys and secrets.
  parameters: dataLocality numberOfReplicas repl replication-type skuName skuname storageAccountType storageaccounttype type
  provisioner: true
  volumeBindingMode: true
CSIDriver: {metadata: *metadata, spec: attachRequired}
CSINode: {metadata: *metadata, spec: {drivers: name allocatable}}
VolumeAttachment: {metadata: *metadata, spec: {nodeName: true, source: persistentVolumeName}, status: attached}
PersistentVolumeClaim: {metadata: *metadata, spec: *claimSpec, status: phase}
PersistentVolume:
  metadata: *metadata
  spec:
    accessModes: true
    awsElasticBlockStore: {volumeID: =volume}
    azureDisk: {diskURI: =volume}
    capacity: true
    cinder: {volumeID: =volume}
    claimRef: namespace name
    csi: {driver: true, volumeHandle: =volume}
    gcePersistentDisk: {pdName: =volume}
    nodeAffinity: true
    portworxVolume: {volumeID: =volume}
    storageClassName: true
    volumeMode: true
    vsphereVolume: {volumePath: =volume}
AWSNodePool:
  metadata: *metadata
  spec:
    clusterName: true
    instanceType: true
    labels: true
    maxNodeCount: true
    maxPodsPerNode: true
    minNodeCount: true
    region: true
    rootVolume: sizeGiB
    subnetID: true
    tags: =refusedTags
    taints: true
    version: true
  status:
    intent:
      createdWith: name labels taints
      learned: true
      purchases: true
      tokensUsed: true
      version: true
NodePool:
  metadata: *metadata
  spec:
    disruption: true
    limits: true
    replicas: true
    template:
      metadata: {labels: true, annotations: =annotations}
      spec: expireAfter nodeClassRef requirements startupTaints taints terminationGracePeriod
    weight: true
NodeClaim:
  metadata: *metadata
  spec: expireAfter startupTaints terminationGracePeriod
  status: {conditions: *conditions, lastPodEventTime: true, nodeName: true, providerID: true}
EC2NodeClass: &nodeClass
  metadata: *metadata
  spec:
    amiFamily: true
    amiSelectorTerms: alias
    blockDeviceMappings: {deviceName: true, rootVolume: true, ebs: volumeSize}
    capacityReservationSelectorTerms: {}
    ephemeralStorage: size
    instanceStorePolicy: true
    kubelet: &kubelet evictionHard kubeReserved maxPods podsPerCore systemReserved
    kubeletConfiguration: *kubelet
    maxPods: true
    osDiskSizeGB: true
  status: {subnets: zone zoneID}
NodeClass: *nodeClass
AKSNodeClass: *nodeClass
GCENodeClass: *nodeClass
"*": {metadata: *metadata}
