# No image is published. Build one from the Dockerfile, push it where your nodes can pull it, and name it here.
image:
  repository: remuda
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# json or text.
logFormat: json
# Where probes and metrics are served. On an IPv6 cluster: "[::]".
listenAddress: 0.0.0.0

controller:
  enabled: true
  # Any of scheduler, autoscaler, remedy, node-lifecycle and taint-eviction. Only what these need is granted.
  controllers: [remedy]
  # Logs each action in place of taking it, and is granted no permission to write.
  dryRun: true
  # Goes ahead in place of kube-controller-manager's node controllers, or of Cluster Autoscaler or Karpenter.
  takeOver: false
  # `remuda schema settings` lists them.
  settings:
    conditionRules:
      - {condition: KernelDeadlock, for: 1m, taint: "remuda.dev/sick:NoSchedule", drain: true}

  # The scheduler binds the pods with this schedulerName.
  schedulerName: remuda

  # The autoscaler needs one: aws or simulated.
  provider: ""
  # It acts only on the pools with this spec.clusterName.
  clusterName: ""
  # If the pools live in a management cluster: a Secret in this namespace whose key `kubeconfig` leads there.
  poolKubeconfigSecret: ""
  # With aws: the Secrets that pools here name in proxySecretName, by namespace. It may read no other.
  proxySecrets: {}
  # Instance sizes and prices as CSV, to take over the built-in ones.
  instanceTypes: ""

  replicas: 2
  leaseDuration: 15s
  port: 8080
  # A whole image name, in place of `image`.
  image: ""
  extraArgs: []
  env: []
  serviceAccount:
    # For IAM roles for service accounts: eks.amazonaws.com/role-arn.
    annotations: {}
  podLabels: {}
  podAnnotations: {}
  priorityClassName: system-cluster-critical
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: []
  affinity: {}
  # The replicas spread over each of these labels. DoNotSchedule insists.
  spread:
    kubernetes.io/hostname: ScheduleAnyway
    topology.kubernetes.io/zone: ScheduleAnyway
  # Its memory grows with the cluster, so it has no limit.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    seccompProfile: {type: RuntimeDefault}
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}

agent:
  enabled: true
  # node-problem-detector's config files, by name: each as a map, or as text (--set-file agent.monitors.NAME=FILE).
  monitors: {}
  # Whether the built-in kernel rules apply beside the monitors. With no monitors they always do.
  # What a monitor also finds counts once.
  kernelRules: true
  # The kubelet's eviction settings, or a whole KubeletConfiguration, over those in config.yaml in `nodefs`.
  settings: {}
  # Lets it list pods, so that a warning names those that would be evicted first.
  namePods: true
  # Since Linux 6.14 each PID namespace has its own pid_max, so without this pid.available can read far too high.
  hostPID: true

  # The kubelet's root folder, and the container runtime's if that is on another filesystem. They are mounted
  # read-only, but the pods' volumes that are mounted below them stay writable.
  nodefs: /var/lib/kubelet
  imagefs: ""
  # What else it reads of the machine, by path, with a hostPath's type. Each is mounted read-only at the same path.
  # null takes one away.
  hostPaths:
    /dev/kmsg: CharDevice
    /etc/localtime: FileOrCreate
    /run/log/journal: DirectoryOrCreate
    /var/log: Directory

  port: 20257
  # A whole image name, in place of `image`: one that adds the programs of custom plugins, say.
  image: ""
  extraArgs: []
  env: []
  serviceAccount:
    annotations: {}
  podLabels: {}
  podAnnotations: {}
  priorityClassName: system-node-critical
  nodeSelector: {kubernetes.io/os: linux}
  # Every taint, or a sick node would lose the agent that can tell when it is well again.
  tolerations:
    - {operator: Exists}
  affinity: {}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 10%}
  # Custom plugins count towards the limit.
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 128Mi}
  podSecurityContext:
    runAsUser: 0
    runAsGroup: 0
  # Only a privileged container may open /dev/kmsg.
  securityContext:
    privileged: true
    readOnlyRootFilesystem: true
