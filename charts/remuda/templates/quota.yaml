{{- /* GKE admits pods of these classes, outside kube-system, only where a quota covers them. */ -}}
{{- $classes := list -}}
{{- range list .Values.controller .Values.agent -}}
{{- if and .enabled (has .priorityClassName (list "system-cluster-critical" "system-node-critical")) -}}
{{- $classes = append $classes .priorityClassName -}}
{{- end -}}
{{- end -}}
{{- if and $classes (ne .Release.Namespace "kube-system") -}}
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "remuda.metadata" (list . "critical") | nindent 2 }}
spec:
  # It is there to admit them, and must limit neither the agents of a large cluster nor the namespace's other pods.
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: {{ uniq $classes | toJson }}}
{{- end }}
