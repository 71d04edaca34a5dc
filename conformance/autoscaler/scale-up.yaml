# See README.md. `grows` is how many nodes each group gains in the first scan that adds any.
- why: Only the group whose nodes are large enough grows
  from: orchestrator TestScaleUpOK
  nodes: [{group: small, cpu: 100m}, {group: large, cpu: "1"}]
  pods: [{cpu: 80m, on: [small-1]}, {cpu: 800m, on: [large-1]}, {cpu: 500m, waiting: 1}]
  grows: {large: 1}
- why: One group grows in a scan, though a second pod needs another group and a third fits none
  from: orchestrator TestMixedScaleUp
  nodes: [{group: roomy, cpu: 100m, memory: 1000Mi}, {group: fast, cpu: "1", memory: 100Mi}]
  pods:
    - {cpu: 80m, memory: 900Mi, on: [roomy-1]}
    - {cpu: 800m, on: [fast-1]}
    - {cpu: 900m, waiting: 1}
    - {cpu: "2", waiting: 1}
    - {memory: 200Mi, waiting: 1}
  settings: {expander: priority, expanderPriorities: {10: [fast]}}
  grows: {fast: 1}
- why: With 6 of 9 cores in use, one node of 2 is added where two are wanted
  from: orchestrator TestScaleUpMaxCoresLimitHit
  nodes: &two-and-four [{group: two, cpu: "2", memory: 1Gi}, {group: four, cpu: "4", memory: 10Gi}]
  pods: &two-wait [{cpu: "1", on: [two-1]}, {cpu: "3", on: [four-1]}, {cpu: "2", waiting: 2}]
  settings: {coresTotal: "0:9"}
  grows: {two: 1}
- why: The cores of a node in no group count too
  from: orchestrator TestScaleUpMaxCoresLimitHitWithNotAutoscaledGroup
  nodes: [{group: two, cpu: "2"}, {group: four, cpu: "4", loose: true}]
  pods: *two-wait
  settings: {coresTotal: "0:9"}
  grows: {two: 1}
- why: With 11 of 13 GiB in use, two nodes of 1 GiB are added where three are wanted
  from: orchestrator TestScaleUpMaxMemoryLimitHit
  nodes: *two-and-four
  pods: [{cpu: "1", on: [two-1]}, {cpu: "3", on: [four-1]}, {cpu: "2", memory: 1Gi, waiting: 3}]
  settings: {memoryTotal: "0:13"}
  grows: {two: 2}
- why: Nothing grows when the smallest node would pass the limit on cores
  from: orchestrator TestNoScaleUpMaxCoresLimitHit
  nodes: *two-and-four
  pods: *two-wait
  settings: {coresTotal: "0:7"}
  grows: {}
- why: A limit of three nodes leaves room for one more
  from: orchestrator TestScaleUpCapToMaxTotalNodesLimit
  nodes: *two-and-four
  pods: &three-wait [{cpu: "1", on: [two-1]}, {cpu: "3", on: [four-1]}, {cpu: "4", waiting: 3}]
  settings: {maxNodesTotal: 3}
  grows: {four: 1}
- why: A node in no group counts towards that limit
  from: orchestrator TestScaleUpCapToMaxTotalNodesLimitWithNotAutoscaledGroup
  nodes: [{group: two, cpu: "2", loose: true}, {group: four, cpu: "4"}]
  pods: *three-wait
  settings: {maxNodesTotal: 3}
  grows: {four: 1}
- why: Two like groups share two nodes
  from: orchestrator TestScaleUpTwoGroups
  nodes: [{group: a, cpu: 1500m}, {group: b, cpu: 1500m}]
  pods: [{cpu: 1400m, on: [a-1, b-1]}, {cpu: 1400m, waiting: 2}]
  settings: &balanced {balanceSimilarNodeGroups: true}
  grows: {a: 1, b: 1}
- why: Groups of 1, 3, 5 and 5 nodes share four more so that the smaller two reach 4
  from: nodegroupset TestBalanceUnderMaxSize
  nodes: &uneven [{group: a}, {group: b, count: 3}, {group: c, count: 5}, {group: d, count: 5}]
  pods: [{cpu: "1", waiting: 18}]
  settings: *balanced
  grows: {a: 3, b: 1}
- why: They share ten more so that all reach 6
  from: nodegroupset TestBalanceUnderMaxSize
  nodes: *uneven
  pods: [{cpu: "1", waiting: 24}]
  settings: *balanced
  grows: {a: 5, b: 3, c: 1, d: 1}
- why: Only a group with GPUs helps a pod that asks for one
  from: orchestrator TestWillConsiderOnlyGpuPoolForPodWhichDoesRequiresGpu
  nodes: [{group: gpu, cpu: "2", gpu: 1}, {group: plain, cpu: "2"}]
  pods: [{cpu: "2", gpu: 1, on: [gpu-1]}, {cpu: "2", on: [plain-1]}, {cpu: "2", gpu: 1, waiting: 1}]
  grows: {gpu: 1}
- why: Two pods of 350m fit a node of 1 CPU, so ten need five
  from: estimator TestBinpackingEstimate
  nodes: &one [{group: a}]
  pods: [&full {cpu: "1", on: [a-1]}, {cpu: 350m, waiting: 10}]
  grows: {a: 5}
- why: Twenty tiny pods need two nodes of ten pods
  from: estimator TestBinpackingEstimate
  nodes: [{group: a, pods: 10}]
  pods: [*full, {cpu: 10m, waiting: 20}]
  grows: {a: 2}
- why: Pods that share a host port need a node each
  from: estimator TestBinpackingEstimate
  nodes: *one
  pods: [*full, {cpu: 200m, waiting: 8, container: {ports: [{containerPort: 5555, hostPort: 5555}]}}]
  grows: {a: 8}
- why: One scale-up adds no more nodes than its limit
  from: estimator TestBinpackingEstimate
  nodes: *one
  pods: [*full, {cpu: 500m, waiting: 20}]
  settings: {maxNodesPerScaleup: 5}
  grows: {a: 5}
- why: Beside a full node with none of them, a skew of 2 over hosts puts two pods on each new node
  from: estimator TestBinpackingEstimate
  nodes: *one
  pods: [*full, {cpu: 200m, waiting: 8, spread: {topologyKey: kubernetes.io/hostname, maxSkew: 2}}]
  grows: {a: 4}
- why: Beside a full zone with none of them, a skew of 2 over zones lets only two pods in, on one node
  from: estimator TestBinpackingEstimate
  nodes: [{group: a, zone: near}, {group: old, zone: far, loose: true}]
  pods: [{cpu: "1", on: [a-1, old-1]}, {cpu: 20m, waiting: 8, spread: {topologyKey: topology.kubernetes.io/zone, maxSkew: 2}}]
  grows: {a: 1}
- why: Of nodes with equal CPUs, the one with less idle memory wastes least
  from: waste TestLeastWaste
  nodes: [&even {group: even, cpu: "8", memory: 16Gi}, &deep {group: deep, cpu: "8", memory: 32Gi}]
  pods: [&filled {cpu: "8", on: [even-1, deep-1]}, &modest {cpu: 500m, memory: 1Gi, waiting: 1}]
  grows: {even: 1}
- why: And one with half the CPUs wastes less again
  from: waste TestLeastWaste
  nodes: &three [*even, *deep, {group: lean, cpu: "4", memory: 16Gi}]
  pods: &all-full [*filled, {cpu: "4", on: [lean-1]}, *modest]
  grows: {lean: 1}
- why: The highest priority that matches wins
  from: priority TestPriorityExpanderFiltersToHigherPriorityMatch
  nodes: *three
  pods: *all-full
  settings: {expander: priority, expanderPriorities: {5: [".*"], 10: ["de.*"]}}
  grows: {deep: 1}
- why: Where no priority matches, every group goes on to the next expander
  from: priority TestPriorityExpanderCorrecltyFallsBackToAllWhenNoMatches
  nodes: *three
  pods: *all-full
  settings: {expander: "priority,least-waste", expanderPriorities: {10: [absent]}}
  grows: {lean: 1}
