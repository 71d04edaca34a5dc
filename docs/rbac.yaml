# What `remuda controller` needs to run all five controllers. Bind it to the user or service account that runs them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: remuda-controller
rules:
  # Every controller. node-lifecycle also watches the leases of nodes.
  - {apiGroups: [""], resources: [nodes, pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, patch]}
  # scheduler, remedy and autoscaler.
  - apiGroups: [""]
    resources: [namespaces, services, replicationcontrollers, limitranges, persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch]
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csidrivers, csinodes, volumeattachments]
    verbs: [list, watch]
  # scheduler.
  - {apiGroups: [""], resources: [pods/binding], verbs: [create]}
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [get, patch]}
  # scheduler, node-lifecycle and taint-eviction.
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  # scheduler and taint-eviction.
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  # node-lifecycle, remedy and autoscaler.
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
  # node-lifecycle.
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  # remedy and autoscaler.
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  # autoscaler.
  - {apiGroups: [""], resources: [nodes], verbs: [delete]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [get]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
  - {apiGroups: [multicloud.cluster.gke.io], resources: [awsnodepools], verbs: [get, list, watch, patch]}
  - {apiGroups: [multicloud.cluster.gke.io], resources: [awsnodepools/status], verbs: [patch]}
---
# What `--provider simulated` needs besides.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: remuda-simulated-provider
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, create, patch, delete]}
