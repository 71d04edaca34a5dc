{{/* Each template that takes a list takes the root and a component: (list . "agent"). */}}

{{- define "remuda.name" -}}
{{- $release := (first .).Release.Name -}}
{{- $stem := contains "remuda" $release | ternary $release (printf "%s-remuda" $release) -}}
{{- printf "%s-%s" ($stem | trunc 52 | trimSuffix "-") (last .) -}}
{{- end -}}

{{- define "remuda.selector" -}}
app.kubernetes.io/name: remuda
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "remuda.labels" -}}
{{- $root := first . -}}
{{ include "remuda.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" }}
{{- end -}}

{{- define "remuda.metadata" -}}
name: {{ include "remuda.name" . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "remuda.labels" . | nindent 2 }}
{{- end -}}

{{- define "remuda.image" -}}
{{- $root := first . -}}
{{- $image := $root.Values.image -}}
{{- $name := (get $root.Values (last .)).image | default (printf "%s:%s" $image.repository ($image.tag | default $root.Chart.AppVersion)) -}}
image: {{ $name | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end -}}

{{/* The fields that go from a component's values into its pod unchanged. */}}
{{- define "remuda.podFields" -}}
{{- $root := first . -}}
{{- $own := get $root.Values (last .) -}}
serviceAccountName: {{ include "remuda.name" . }}
enableServiceLinks: false
{{- $fields := pick $own "hostPID" "priorityClassName" "nodeSelector" "tolerations" "affinity" -}}
{{- $_ := set $fields "imagePullSecrets" $root.Values.imagePullSecrets -}}
{{- $_ := set $fields "securityContext" $own.podSecurityContext -}}
{{- range $field, $value := $fields -}}
{{- if $value }}
{{ toYaml (dict $field $value) }}
{{- end -}}
{{- end -}}
{{- end -}}

{{- define "remuda.serviceAccount" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "remuda.metadata" . | nindent 2 }}
  {{- with (get (first .).Values (last .)).serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end -}}

{{/*
A role and its binding, or nothing if there are no rules.
Takes the root, a component, a word for the role, its namespace or "" for the whole cluster, and the rules as YAML.
*/}}
{{- define "remuda.role" -}}
{{- $root := index . 0 -}}
{{- $component := list $root (index . 1) -}}
{{- $namespace := index . 3 -}}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" -}}
{{- /* Releases of one name in two namespaces must not share a role. */ -}}
{{- $name := list $root.Release.Namespace (include "remuda.name" $component) (index . 2) | compact | join ":" -}}
{{- $metadata := dict "name" $name "labels" (include "remuda.labels" $component | fromYaml) -}}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end -}}
{{- with index . 4 | trim }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "remuda.name" $component }}, namespace: {{ $root.Release.Namespace | quote }}}
{{- end -}}
{{- end -}}
