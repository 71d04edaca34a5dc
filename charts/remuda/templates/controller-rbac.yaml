{{- /* The names of the controllers that run, and "simulated" or "aws" if the autoscaler does, as a set. */ -}}
{{- define "remuda.controller.parts" -}}
{{- range .controllers }}
{{ . | camelcase | untitle }}: true
{{- end }}
{{- if has "autoscaler" .controllers }}
{{ required "the autoscaler needs controller.provider: aws or simulated" .provider }}: true
{{- end }}
{{- end -}}

{{- define "remuda.controller.reads" -}}
- {apiGroups: [""], resources: [nodes, pods], verbs: [get, list, watch]}
{{- if or .scheduler .autoscaler .remedy }}
- {apiGroups: [""], resources: [replicationcontrollers], verbs: [list, watch]}
- {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
{{- end }}
{{- if or .scheduler .autoscaler }}
# To tell where a pod fits.
- {apiGroups: [""], resources: [namespaces, services], verbs: [list, watch]}
- {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [get, list, watch]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses, csidrivers, csinodes, volumeattachments], verbs: [list, watch]}
{{- end }}
{{- if or .remedy .autoscaler }}
# To drain.
- {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
{{- end }}
{{- if .autoscaler }}
# To foresee the DaemonSet pods of a new node.
- {apiGroups: [""], resources: [limitranges], verbs: [list, watch]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
- {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
{{- end }}
{{- if .pools }}
- {apiGroups: [multicloud.cluster.gke.io], resources: [awsnodepools], verbs: [get, list, watch]}
{{- end }}
{{- end -}}

{{- define "remuda.controller.writes" }}
- {apiGroups: [""], resources: [events], verbs: [create]}
# In every namespace, so that a controller that was started with another --lease-namespace cannot act too.
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: {{ toJson .leases }}, verbs: [get, list, patch]}
{{- if .scheduler }}
- {apiGroups: [""], resources: [pods/binding], verbs: [create]}
- {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [patch]}
{{- end }}
{{- if or .scheduler .nodeLifecycle .taintEviction .simulated }}
- {apiGroups: [""], resources: [pods/status], verbs: [patch]}
{{- end }}
{{- if or .scheduler .taintEviction .simulated }}
- {apiGroups: [""], resources: [pods], verbs: [delete]}
{{- end }}
{{- if or .remedy .autoscaler }}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
{{- end }}
{{- if or .nodeLifecycle .remedy .autoscaler }}
- {apiGroups: [""], resources: [nodes], verbs: [patch]}
{{- end }}
{{- if or .nodeLifecycle .simulated }}
- {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
{{- end }}
{{- if .autoscaler }}
- {apiGroups: [""], resources: [nodes], verbs: [delete]}
{{- end }}
{{- if .simulated }}
- {apiGroups: [""], resources: [nodes], verbs: [create]}
{{- end }}
{{- if .pools }}
- {apiGroups: [multicloud.cluster.gke.io], resources: [awsnodepools, awsnodepools/status], verbs: [patch]}
{{- end }}
{{- end -}}

{{- define "remuda.controller.election" -}}
{{- if .writes }}
# RBAC cannot limit `create` to a name.
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
{{- end }}
{{- end -}}

{{- define "remuda.controller.own" -}}
{{- include "remuda.controller.election" . }}
{{- if .simulated }}
# The records of simulated machines.
- {apiGroups: [""], resources: [configmaps], verbs: [list{{ if .writes }}, get, create, patch, delete{{ end }}]}
{{- end }}
{{- end -}}

{{- define "remuda.controller.heartbeats" -}}
{{- if .nodeLifecycle }}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch]}
{{- end }}
{{- if and .simulated .writes }}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, patch]}
{{- end }}
{{- end -}}

{{- define "remuda.controller.rivals" }}
# To see whether Cluster Autoscaler or Karpenter is at work, in any namespace. No other ConfigMap can be read.
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [list]}
- {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list]}
{{- end -}}

{{- define "remuda.controller.secrets" -}}
- {apiGroups: [""], resources: [secrets], resourceNames: {{ toJson . }}, verbs: [get]}
{{- end -}}

{{- $own := .Values.controller -}}
{{- if $own.enabled -}}
{{- $on := include "remuda.controller.parts" $own | fromYaml -}}
{{- $leases := list -}}
{{- range $own.controllers -}}
{{- $leases = eq . "scheduler" | ternary (printf "remuda-scheduler-%s" $own.schedulerName) (printf "remuda-%s" .) | append $leases -}}
{{- end -}}
{{- $on = merge $on (dict "writes" (not $own.dryRun) "leases" $leases "pools" (and $on.autoscaler (not $own.poolKubeconfigSecret))) -}}
{{- $rules := include "remuda.controller.reads" $on -}}
{{- if $on.writes }}{{ $rules = print $rules (include "remuda.controller.writes" $on) }}{{ end -}}
{{- if and $on.autoscaler (not $own.takeOver) }}{{ $rules = print $rules (include "remuda.controller.rivals" $on) }}{{ end -}}

{{ include "remuda.serviceAccount" (list . "controller") }}
{{- include "remuda.role" (list . "controller" "" "" $rules) }}
{{- include "remuda.role" (list . "controller" "own" .Release.Namespace (include "remuda.controller.own" $on)) }}
{{- include "remuda.role" (list . "controller" "heartbeats" "kube-node-lease" (include "remuda.controller.heartbeats" $on)) }}
{{- if and $on.aws $on.pools $on.writes }}
{{- range $namespace, $names := $own.proxySecrets }}
{{- include "remuda.role" (list $ "controller" "proxy" $namespace (include "remuda.controller.secrets" $names)) }}
{{- end }}
{{- end }}
{{- if ne .Release.Namespace "kube-system" }}
{{- include "remuda.role" (list . "controller" "election" "kube-system" (include "remuda.controller.election" $on)) }}
{{- end }}
{{- end }}
