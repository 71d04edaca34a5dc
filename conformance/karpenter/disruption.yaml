# See README.md. The NodePools here consolidate at once, and their budget is 100% unless it is given.
- why: An empty node goes
  from: emptiness
  nodes: &one [{}]
  then: {gone: [n1], nodes: 0}
- why: So does one with only a DaemonSet's pod
  from: emptiness
  nodes: *one
  pods: [{kind: DaemonSet, cpu: 100m}]
  then: {gone: [n1], nodes: 0}
- why: One that is annotated stays
  from: emptiness
  nodes: [{annotations: &protected {karpenter.sh/do-not-disrupt: "true"}}]
  then: {gone: []}
- why: Unless the annotation is false
  from: emptiness
  nodes: [{annotations: {karpenter.sh/do-not-disrupt: "false"}}]
  then: {gone: [n1]}
- why: Under WhenEmpty a node with a pod stays, however large
  from: emptiness
  pools: [{disruption: {consolidationPolicy: WhenEmpty}}]
  nodes: &large [{type: m5.8xlarge}]
  pods: &one-pod [{cpu: "1", on: [n1]}]
  then: {gone: []}
- why: A budget of 30% lets three of ten empty nodes go at once
  from: emptiness, Budgets
  pools: [{disruption: {budgets: [{nodes: 30%}]}}]
  nodes: &ten [{count: 10}]
  then: {firstWave: 3}
- why: One of 100% lets all go
  from: emptiness, Budgets
  nodes: *ten
  then: {firstWave: 10}
- why: One of 0% lets none go
  from: emptiness, Budgets
  pools: [{disruption: {budgets: [{nodes: 0%}]}}]
  nodes: *ten
  then: {gone: []}
- why: Each pool has a budget of its own
  from: emptiness, Budgets
  pools: [{name: a, disruption: &half {budgets: [{nodes: 50%}]}}, {name: b, disruption: *half}]
  nodes: [{count: 3, pool: a}, {count: 3, pool: b}]
  then: {firstWave: 4}
- why: A node gives way to a cheaper one that holds its pod
  from: consolidation, Replace
  nodes: *large
  pods: *one-pod
  then: {gone: [n1], types: [m5.large], evictedBy: [consolidation]}
- why: A spot node does not give way to spot, while that feature is off
  from: consolidation, Replace
  pools: &spot [{requirements: {karpenter.sh/capacity-type: [spot]}}]
  nodes: &large-spot [{type: m5.8xlarge, capacityType: spot}]
  pods: *one-pod
  then: {gone: []}
- why: Nor with it on, where fewer than 15 types are cheaper
  from: consolidation, Replace
  pools: *spot
  nodes: *large-spot
  pods: *one-pod
  settings: {spotToSpotConsolidation: true}
  then: {gone: []}
- why: A node stays if the cheaper types are fewer than minValues
  from: consolidation, Replace
  pools: [{requirements: {node.kubernetes.io/instance-type: {operator: In, values: [m5.large, m5.8xlarge], minValues: 2}}}]
  nodes: *large
  pods: *one-pod
  then: {gone: []}
- why: Of two nodes whose pods fit on one, that with fewer pods goes
  from: consolidation, Delete
  nodes: &two [{count: 2}]
  pods: [{on: [n1, n1, n2]}]
  then: {gone: [n2], nodes: 1}
- why: The other goes if a budget holds that pod
  from: consolidation, Delete
  nodes: *two
  pods: [{on: [n1, n1]}, {on: [n2], budget: &closed {maxUnavailable: 0}}]
  then: {gone: [n1], nodes: 1}
- why: Or if that pod is annotated
  from: consolidation, Delete
  nodes: *two
  pods: [{on: [n1, n1]}, {on: [n2], annotations: *protected}]
  then: {gone: [n1], nodes: 1}
- why: A terminationGracePeriod does not let consolidation past the annotation
  from: consolidation, Delete
  pools: [{template: {terminationGracePeriod: 5m}}]
  nodes: *two
  pods: [{on: [n1, n1, n2], annotations: *protected}]
  then: {gone: []}
- why: An annotation that is neither true nor a duration holds nothing
  from: consolidation, Delete
  nodes: *two
  pods: [{on: [n1, n1]}, {on: [n2], annotations: {karpenter.sh/do-not-disrupt: sometimes}}]
  then: {gone: [n2]}
- why: A pod with no owner is evicted like any other
  from: consolidation, Delete
  nodes: *two
  pods: [{on: [n1, n1]}, {kind: Pod, on: [n2]}]
  then: {gone: [n2]}
- why: A pod that waits for ever does not hold consolidation up
  from: consolidation, Delete
  nodes: *two
  pods: [{on: [n1, n1, n2]}, {spec: {nodeSelector: {no-such: label}}}]
  then: {gone: [n2], pending: 1}
- why: Pods may move to a node that is not Karpenter's
  from: consolidation, Delete
  nodes: [{}, {pool: null}]
  pods: [{on: [n1, n1, n1]}]
  then: {gone: [n1], nodes: 1}
- why: Three nodes give way to one
  from: consolidation, Multi-NodeClaim
  nodes: [{type: m5.8xlarge, count: 3}]
  pods: [{on: [n1, n2, n3]}]
  then: {gone: [n1, n2, n3], nodes: 1}
- why: Nodes of the cheapest type stay if their pods avoid each other
  from: consolidation, Topology Consideration
  nodes: [{count: 3}]
  pods: [{cpu: 100m, on: [n1, n2, n3], avoids: kubernetes.io/hostname}]
  then: {gone: []}
- why: A replacement keeps to the zone that the spread needs
  from: consolidation, Topology Consideration
  nodes: [{}, {zone: us-east-1b, type: m5.8xlarge}, {zone: us-east-1c}]
  pods: [{cpu: "1", on: [n1, n2, n3], spread: {topologyKey: topology.kubernetes.io/zone}}]
  then: {gone: [n2], byZone: [1, 1, 1]}
- why: A static pool's nodes are not consolidated
  from: consolidation, Static NodePool
  pools: [{spec: {replicas: 2}}]
  nodes: *two
  then: {gone: []}
- why: A drifted node is replaced, though consolidation is off
  from: drift
  pools: &never [{disruption: {consolidateAfter: Never}}]
  nodes: &drifted [{type: c5.large}]
  pods: *one-pod
  then: {gone: [n1], types: [m5.large], evictedBy: [drift]}
- why: An empty one is removed
  from: drift
  pools: *never
  nodes: *drifted
  then: {gone: [n1], nodes: 0}
- why: One may give way to several
  from: drift
  pools: [{requirements: {node.kubernetes.io/instance-type: [m5.large]}}]
  nodes: [{type: c5.4xlarge}]
  pods: [{cpu: 1500m, on: [n1, n1, n1]}]
  then: {gone: [n1], nodes: 3, pending: 0}
- why: One stays if its pod is annotated
  from: drift
  nodes: *drifted
  pods: [{on: [n1], annotations: *protected}]
  then: {gone: [], nodes: 1}
- why: One whose pod would fit nowhere stays, and the next is tried
  from: drift
  pools: *never
  nodes: [{type: c5.24xlarge}, {type: c5.large}]
  pods: [{cpu: "1", on: [n1], requires: [{node.kubernetes.io/instance-type: [c5.24xlarge]}]}, {cpu: "1", on: [n2]}]
  then: {gone: [n2]}
- why: An expired node goes
  from: expiration
  pools: [{template: {expireAfter: 20m}, disruption: {consolidateAfter: Never}}]
  nodes: *one
  pods: *one-pod
  then: {gone: [n1], evictedBy: [expiry], pending: 0}
- why: A node that is deleted stays while a budget holds its pod
  from: termination
  pools: [{template: {expireAfter: 20m}}]
  nodes: *one
  pods: &held [{on: [n1], budget: *closed}]
  then: {gone: [], evictedBy: []}
- why: But only until its terminationGracePeriod is over
  from: termination
  pools: [{template: {expireAfter: 20m, terminationGracePeriod: 5m}}]
  nodes: *one
  pods: *held
  then: {gone: [n1]}
- why: A pod that tolerates the disruption taint is not evicted, and holds nothing up
  from: termination
  pools: [{template: {expireAfter: 20m}}]
  nodes: *one
  pods: [{on: [n1], budget: *closed, spec: {tolerations: [{key: karpenter.sh/disrupted, operator: Exists}]}}]
  then: {gone: [n1]}
