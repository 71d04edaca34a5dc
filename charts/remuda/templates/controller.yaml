{{- $own := .Values.controller -}}
{{- if $own.enabled -}}
{{- $component := list . "controller" -}}
{{- $scales := has "autoscaler" $own.controllers -}}
{{- $poolSecret := and $scales $own.poolKubeconfigSecret -}}
{{- range list "node-lifecycle" "taint-eviction" -}}
{{- if and (has . $own.controllers) (not $own.takeOver) -}}
{{- fail (printf "%s would compete with kube-controller-manager: start that with --controllers=*,-%s-controller, and set controller.takeOver" . .) -}}
{{- end -}}
{{- end -}}
{{- if and $poolSecret (not $own.clusterName) -}}
{{- fail "a management cluster may hold the pools of many clusters: say which are this one's in controller.clusterName" -}}
{{- end -}}
{{- $files := dict "settings.yaml" (toYaml ($own.settings | default dict)) -}}
{{- with $own.instanceTypes }}{{ $_ := set $files "instance-types.csv" . }}{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "remuda.metadata" $component | nindent 2 }}
data:
  {{- toYaml $files | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "remuda.metadata" $component | nindent 2 }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels:
      {{- include "remuda.selector" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "remuda.labels" $component | fromYaml) $own.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- /* The files are read only at the start, so a change must roll the pods. */}}
        {{- merge (dict "checksum/files" (toYaml $files | sha256sum)) $own.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "remuda.podFields" $component | nindent 6 }}
      topologySpreadConstraints:
        {{- range $key, $otherwise := $own.spread }}
        - topologyKey: {{ $key | quote }}
          maxSkew: 1
          whenUnsatisfiable: {{ $otherwise }}
          labelSelector:
            matchLabels:
              {{- include "remuda.selector" $component | nindent 14 }}
        {{- end }}
      containers:
        - name: controller
          {{- include "remuda.image" $component | nindent 10 }}
          args:
            - controller
            - --controllers={{ join "," $own.controllers }}
            {{- if $own.dryRun }}
            - --dry-run
            {{- end }}
            {{- if $own.takeOver }}
            - --take-over
            {{- end }}
            {{- if has "scheduler" $own.controllers }}
            - --scheduler-name={{ $own.schedulerName }}
            {{- end }}
            {{- if $scales }}
            - --provider={{ $own.provider }}
            {{- with $own.clusterName }}
            - {{ printf "--cluster-name=%s" . | quote }}
            {{- end }}
            {{- if $own.instanceTypes }}
            - --instance-types=/etc/remuda/instance-types.csv
            {{- end }}
            {{- end }}
            {{- if $poolSecret }}
            - --pool-kubeconfig=/etc/remuda-pools/kubeconfig
            {{- end }}
            - --settings=/etc/remuda/settings.yaml
            - --lease-namespace={{ .Release.Namespace }}
            - --lease-duration={{ $own.leaseDuration }}
            - --log-format={{ .Values.logFormat }}
            - {{ printf "--listen=%s:%d" .Values.listenAddress (int $own.port) | quote }}
            {{- range $own.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with $own.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: {{ $own.port }}}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            {{- toYaml $own.resources | nindent 12 }}
          securityContext:
            {{- toYaml $own.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: files, mountPath: /etc/remuda, readOnly: true}
            {{- if $poolSecret }}
            - {name: pools, mountPath: /etc/remuda-pools, readOnly: true}
            {{- end }}
      volumes:
        - name: files
          configMap: {name: {{ include "remuda.name" $component }}}
        {{- if $poolSecret }}
        - name: pools
          secret: {secretName: {{ quote $poolSecret }}}
        {{- end }}
{{- if gt (int $own.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "remuda.metadata" $component | nindent 2 }}
spec:
  maxUnavailable: 1
  # Replicas that cannot start must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "remuda.selector" $component | nindent 6 }}
{{- end }}
{{- end }}
