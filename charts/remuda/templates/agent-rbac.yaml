{{- define "remuda.agent.rules" -}}
# To see who raised a condition.
- {apiGroups: [""], resources: [nodes], verbs: [get]}
- {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
{{- if .namePods }}
- {apiGroups: [""], resources: [pods], verbs: [list]}
{{- end }}
{{- end -}}

{{- define "remuda.agent.events" -}}
# A node has no namespace, so its Events go in this one.
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
{{- end -}}

{{- if .Values.agent.enabled -}}
{{ include "remuda.serviceAccount" (list . "agent") }}
{{- include "remuda.role" (list . "agent" "" "" (include "remuda.agent.rules" .Values.agent)) }}
{{- include "remuda.role" (list . "agent" "events" "default" (include "remuda.agent.events" .)) }}
{{- end }}
