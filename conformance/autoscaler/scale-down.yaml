# See README.md. `removes` is the nodes that go within half an hour. A loose node is in no group, and only takes pods.
- why: An empty node goes
  from: simulator TestFindNodesToRemove
  nodes: &one-and-spare [{group: a}, {group: spare, loose: true}]
  removes: [a-1]
- why: A node with 60% of its CPU requested stays
  from: eligibility TestFilterOutUnremovable
  nodes: *one-and-spare
  pods: [{cpu: 600m, on: [a-1]}]
  removes: []
- why: One that is annotated stays
  from: eligibility TestFilterOutUnremovable
  nodes: [{group: a, annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}}]
  removes: []
- why: A DaemonSet's pod counts towards utilization
  from: eligibility TestFilterOutUnremovable
  nodes: *one-and-spare
  pods: &daemon [{cpu: 100m, on: [a-1]}, {cpu: 500m, kind: DaemonSet, on: [a-1, spare-1]}]
  removes: []
- why: Unless the flag leaves it out
  from: eligibility TestFilterOutUnremovable
  nodes: *one-and-spare
  pods: *daemon
  settings: {ignoreDaemonsetsUtilization: true}
  removes: [a-1]
- why: A node stays if the only other is too full for its pod
  from: simulator TestFindNodesToRemove
  nodes: *one-and-spare
  pods: [{cpu: 100m, on: [a-1]}, {cpu: "1", on: [spare-1]}]
  removes: []
- why: Two nodes go if a third has room for the pods of both
  from: planner TestUpdateClusterState
  nodes: [{group: a, count: 2}, {group: spare, cpu: "2", loose: true}]
  pods: &four-halves [{cpu: 500m, on: [a-1, a-1, a-2, a-2]}]
  settings: &any-load {scaleDownUtilizationThreshold: 1}
  removes: [a-1, a-2]
- why: Neither goes if the third has room for only one pod
  from: planner TestUpdateClusterState
  nodes: [{group: a, count: 2}, {group: spare, cpu: 500m, loose: true}]
  pods: *four-halves
  settings: *any-load
  removes: []
- why: The smaller goes if the third has room only for its pods
  from: planner TestUpdateClusterState
  nodes: [{group: a, cpu: "2"}, {group: b}, {group: spare, loose: true}]
  pods: [{cpu: "1", on: [a-1, a-1]}, {cpu: 500m, on: [b-1, b-1]}]
  settings: *any-load
  removes: [b-1]
- why: The node under trial still counts as an empty domain, so its pod would break a spread over hosts
  from: simulator TestFindNodesToRemove
  nodes: &hosts [{group: a}, {group: spare, count: 2, loose: true}]
  pods: [{cpu: 100m, on: [a-1, spare-1, spare-2], spread: {topologyKey: kubernetes.io/hostname, maxSkew: 1, minDomains: 2}}]
  removes: []
- why: Unless the spread honors taints
  from: simulator TestSimulateNodeRemoval
  nodes: *hosts
  pods:
    - cpu: 100m
      on: [a-1, spare-1, spare-2]
      spread: {topologyKey: kubernetes.io/hostname, maxSkew: 1, minDomains: 2, nodeTaintsPolicy: Honor}
  removes: [a-1]
- why: A pod with no controller blocks
  from: simulator TestGetPodsToMove
  nodes: *one-and-spare
  pods: [{kind: Pod, on: [a-1]}]
  removes: []
- why: Unless it is safe to evict
  from: simulator TestGetPodsToMove
  nodes: *one-and-spare
  pods: [{kind: Pod, on: [a-1], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}}]
  removes: [a-1]
- why: An emptyDir blocks
  from: simulator TestGetPodsToMove
  nodes: *one-and-spare
  pods: [{on: [a-1], spec: &scratch {volumes: [{name: scratch, emptyDir: {}}]}}]
  removes: []
- why: Unless an annotation lists it
  from: simulator TestGetPodsToMove
  nodes: *one-and-spare
  pods: [{on: [a-1], spec: *scratch, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: scratch}}]
  removes: [a-1]
- why: A budget that allows no disruption blocks
  from: simulator TestGetPodsToMove
  nodes: *one-and-spare
  pods: [{on: [a-1], budget: {spec: {minAvailable: 1}}}]
  removes: []
- why: A young pod in kube-system may go if it has a budget
  from: simulator TestGetPodsToMove
  nodes: *one-and-spare
  pods: [{namespace: kube-system, on: [a-1], budget: {spec: {maxUnavailable: 1}}}]
  removes: [a-1]
- why: But not if that budget is in another namespace
  from: simulator TestGetPodsToMove
  nodes: *one-and-spare
  pods: [{namespace: kube-system, on: [a-1], budget: {namespace: default, spec: {maxUnavailable: 1}}}]
  removes: []
