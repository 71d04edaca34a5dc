# See README.md. The NodePools here never consolidate.
- why: Five small pods share one node of the smallest type
  from: scheduling, Binpacking
  pods: [{memory: 10M, count: 5}]
  then: {types: [m5.large], pending: 0}
- why: Pods that fill half of the largest type get a node for each two
  from: scheduling, Binpacking
  pools: [{requirements: {node.kubernetes.io/instance-type: [m5.large]}}]
  pods: [{memory: 3Gi, count: 40}]
  then: {nodes: 20, pending: 0}
- why: Nothing is launched for a pod that no type holds
  from: scheduling, Binpacking
  pods: [{memory: 2Ti}]
  then: {nodes: 0, pending: 1}
- why: An init container that needs more than the containers decides the size
  from: scheduling, Binpacking
  pods: [{cpu: "1", spec: {initContainers: [{name: first, image: app, resources: {requests: {cpu: "3"}}}]}}]
  then: {types: [m5.xlarge], pending: 0}
- why: With room for one pod on a node, three pods get three nodes
  from: provisioning, maxPods
  class: {kubelet: {maxPods: 1}}
  pods: [{count: 3}]
  then: {nodes: 3, pending: 0}
- why: A limit of 2 CPUs lets a node of 2 be launched
  from: provisioning, Resource Limits
  pools: &two-cpus [{spec: {limits: {cpu: "2"}}}]
  pods: [{cpu: 1750m}]
  then: {nodes: 1, pending: 0}
- why: It lets nothing be launched for a pod that needs more
  from: provisioning, Resource Limits
  pools: *two-cpus
  pods: [{cpu: 2100m}]
  then: {nodes: 0, pending: 1}
- why: Of two pods that avoid each other, a limit of 3 CPUs leaves one waiting
  from: provisioning, Resource Limits
  pools: [{spec: {limits: {cpu: "3"}}}]
  pods: [{cpu: 1500m, count: 2, avoids: kubernetes.io/hostname}]
  then: {nodes: 1, pending: 1}
- why: A limit of two nodes leaves the third such pod waiting
  from: provisioning, Resource Limits
  pools: [{spec: {limits: {nodes: "2"}}}]
  pods: [{cpu: 1500m, count: 3, avoids: kubernetes.io/hostname}]
  then: {nodes: 2, pending: 1}
- why: A DaemonSet's requests make the node larger
  from: provisioning, Daemonsets
  pods: [{cpu: "1"}, &daemon {kind: DaemonSet, cpu: "2", memory: 2Gi}]
  then: {types: [m5.xlarge], pending: 0}
- why: So they do under a startup taint
  from: provisioning, Daemonsets
  pools: [{template: {startupTaints: [{key: example.com/starting, effect: NoSchedule}]}}]
  pods: [{cpu: "1"}, *daemon]
  then: {types: [m5.xlarge], pending: 0}
- why: They do not where it does not tolerate the pool's taint
  from: provisioning, Daemonsets
  pools: &tainted [{template: {taints: [{key: team, value: a, effect: NoSchedule}]}}]
  pods: [{cpu: "1", spec: {tolerations: [{operator: Exists}]}}, *daemon]
  then: {types: [m5.large], pending: 0}
- why: Nothing is launched when a DaemonSet fills every type
  from: provisioning, Daemonsets
  pods: [{}, {kind: DaemonSet, cpu: "10000"}]
  then: {nodes: 0, pending: 1}
- why: Nothing is launched for a pod that does not tolerate the pool's taint
  from: topology, Taints
  pools: *tainted
  pods: [{}]
  then: {nodes: 0, pending: 1}
- why: A pool with a PreferNoSchedule taint is passed over for one without
  from: provisioning, Multiple NodePools
  pools: [{name: a, template: {taints: [{key: team, value: a, effect: PreferNoSchedule}]}}, {name: b}]
  pods: [{}]
  then: {pools: [b]}
- why: The pool with the greatest weight is used
  from: provisioning, Weighted NodePools
  pools: &weighted [{name: a}, {name: b, spec: {weight: 100}}, {name: c, spec: {weight: 20}}]
  pods: [{count: 3}]
  then: {pools: [b]}
- why: Unless the pod selects another
  from: provisioning, Weighted NodePools
  pools: *weighted
  pods: [{spec: {nodeSelector: {karpenter.sh/nodepool: a}}}]
  then: {pools: [a]}
- why: A static pool does not grow for a pod
  from: provisioning, StaticNodePool
  pools: [{spec: {replicas: 0}}]
  pods: [{}]
  then: {nodes: 0, pending: 1}
- why: Nothing is launched when fewer types suit the pod than minValues asks for
  from: provisioning, MinValuesPolicy
  pools: &flexible
    - requirements: {node.kubernetes.io/instance-type: {operator: In, values: [m5.large, m5.xlarge], minValues: 2}}
  pods: [{cpu: "3"}]
  then: {nodes: 0, pending: 1}
- why: Unless the policy is BestEffort
  from: provisioning, MinValuesPolicy
  pools: *flexible
  pods: [{cpu: "3"}]
  settings: {bestEffortMinValues: true}
  then: {types: [m5.xlarge]}
- why: Of a pod's required terms, the first that can be met is used
  from: provisioning, Preferential Fallback
  pods:
    - requires:
        - {topology.kubernetes.io/zone: [nowhere]}
        - {topology.kubernetes.io/zone: [us-east-1c]}
        - {topology.kubernetes.io/zone: [us-east-1b]}
  then: {zones: [us-east-1c]}
- why: The last required term is never given up
  from: provisioning, Preferential Fallback
  pods: [{requires: [{topology.kubernetes.io/zone: [nowhere]}]}]
  then: {nodes: 0, pending: 1}
- why: Of a pod's preferences, the heaviest that can be met is used
  from: provisioning, Preferential Fallback
  pods:
    - spec:
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - {weight: 100, preference: {matchExpressions: [{key: node.kubernetes.io/instance-type, operator: In, values: [none]}]}}
              - {weight: 50, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1b]}]}}
              - {weight: 1, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a]}]}}
  then: {zones: [us-east-1b]}
- why: A selector on a label that no pool defines gets no node
  from: scheduling, Custom Labels
  pods: [{spec: {nodeSelector: {team: a}}}]
  then: {nodes: 0, pending: 1}
- why: NotIn on such a label is met
  from: scheduling, Scheduling Logic
  pods: [{requires: [{team: {operator: NotIn, values: [a]}}]}]
  then: {nodes: 1, pending: 0}
- why: Pods that can agree on a label's value share a node
  from: scheduling, Scheduling Logic
  pools: &teams [{requirements: {team: [a, b]}}]
  pods: [{requires: [{team: [a]}]}, {requires: [{team: {operator: NotIn, values: [b]}}]}]
  then: {nodes: 1, pending: 0}
- why: Pods that cannot get a node each
  from: scheduling, Scheduling Logic
  pools: *teams
  pods: [{requires: [{team: [a]}]}, {requires: [{team: [b]}]}]
  then: {nodes: 2, pending: 0}
- why: Gt leaves out the type that has just the number
  from: scheduling, Well Known Labels
  pools: [{requirements: {karpenter.k8s.aws/instance-cpu: {operator: Gt, values: ["8"]}}}]
  pods: [{}]
  then: {types: [m5.4xlarge]}
- why: Pods for two architectures get a node each
  from: scheduling, Instance Type Compatibility
  pools: [{requirements: {karpenter.k8s.aws/instance-family: [m5, m6g], karpenter.k8s.aws/instance-size: [large]}}]
  pods: [{spec: {nodeSelector: {kubernetes.io/arch: amd64}}}, {spec: {nodeSelector: {kubernetes.io/arch: arm64}}}]
  then: {types: [m5.large, m6g.large]}
- why: Pods with one host port get a node each
  from: scheduling, Existing Nodes
  pods: [{count: 2, container: {ports: [{containerPort: 80, hostPort: 80}]}}]
  then: {nodes: 2, pending: 0}
- why: No second node is launched for a pod that fits on one that is on its way
  from: scheduling, In-Flight Nodes
  pods: [{cpu: 10m}]
  steps: [{at: 20s, scale: {workload: ReplicaSet/w0, replicas: 2}}]
  then: {nodes: 1, pending: 0}
- why: One is if the pod does not fit there
  from: scheduling, In-Flight Nodes
  pods: [{cpu: 1001m}]
  steps: [{at: 20s, scale: {workload: ReplicaSet/w0, replicas: 2}}]
  then: {types: [m5.large, m5.large], pending: 0}
- why: Four pods spread over three zones as 1, 1 and 2
  from: topology, Zonal
  pods: &four-by-zone [{count: 4, spread: {topologyKey: topology.kubernetes.io/zone}}]
  then: {byZone: [1, 1, 2]}
- why: They spread as 2 and 2 where the pool has two zones
  from: topology, Zonal
  pools: &two-zones [{requirements: {topology.kubernetes.io/zone: [us-east-1a, us-east-1b]}}]
  pods: *four-by-zone
  then: {byZone: [2, 2]}
- why: With minDomains of 3, each of two zones takes only one
  from: topology, Zonal
  pools: *two-zones
  pods: [{count: 3, spread: {topologyKey: topology.kubernetes.io/zone, minDomains: 3}}]
  then: {byZone: [1, 1], pending: 1}
- why: A pod's own required zones narrow its spread
  from: topology, Combined Zonal Topology and Node Affinity
  pods: [{count: 6, spread: {topologyKey: topology.kubernetes.io/zone}, requires: [{topology.kubernetes.io/zone: [us-east-1a, us-east-1b]}]}]
  then: {byZone: [3, 3]}
- why: A spread over hosts gets a node for each pod
  from: topology, Hostname
  pods: [{count: 4, spread: {topologyKey: kubernetes.io/hostname}}]
  then: {nodes: 4, pending: 0}
- why: Unless its skew lets them share one
  from: topology, Hostname
  pods: [{count: 4, spread: {topologyKey: kubernetes.io/hostname, maxSkew: 4}}]
  then: {nodes: 1, pending: 0}
- why: Two workloads that each spread over hosts share the nodes
  from: topology, Hostname
  pods: [&by-host {count: 2, spread: {topologyKey: kubernetes.io/hostname}}, *by-host]
  then: {nodes: 2, pending: 0}
- why: A spread over capacity types gets spot and on-demand nodes
  from: topology, Capacity Type
  pools: [{requirements: {karpenter.sh/capacity-type: [spot, on-demand]}}]
  pods: [{count: 4, spread: {topologyKey: karpenter.sh/capacity-type}}]
  then: {capacityTypes: [on-demand, spot], pending: 0}
- why: A spread over a label that no node has gets no node, and holds up no other pod
  from: topology, unknown keys
  pods: [{spread: {topologyKey: unknown}}, {}]
  then: {nodes: 1, pending: 1}
- why: Pods that seek each other's host share a node
  from: topology, Pod Affinity
  pods: [{count: 3, seeks: kubernetes.io/hostname}]
  then: {nodes: 1, pending: 0}
- why: Pods that avoid each other's zone fill each zone once
  from: topology, Pod Anti-Affinity
  pods: [{count: 4, avoids: topology.kubernetes.io/zone}]
  then: {byZone: [1, 1, 1], pending: 1}
