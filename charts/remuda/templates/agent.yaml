{{- $own := .Values.agent -}}
{{- if $own.enabled -}}
{{- $component := list . "agent" -}}
{{- $monitors := dict -}}
{{- range $name, $monitor := $own.monitors -}}
{{- if $monitor -}}
{{- $_ := set $monitors (printf "%s.json" $name) (kindIs "string" $monitor | ternary $monitor (toPrettyJson $monitor)) -}}
{{- end -}}
{{- end -}}
{{- $files := merge (dict "settings.yaml" (toYaml ($own.settings | default dict))) $monitors -}}
{{- $paths := dict $own.nodefs "Directory" -}}
{{- with $own.imagefs }}{{ $_ := set $paths . "Directory" }}{{ end -}}
{{- range $path, $type := $own.hostPaths }}{{ if $type }}{{ $_ := set $paths $path $type }}{{ end }}{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "remuda.metadata" $component | nindent 2 }}
data:
  {{- toYaml $files | nindent 2 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "remuda.metadata" $component | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "remuda.selector" $component | nindent 6 }}
  updateStrategy:
    {{- toYaml $own.updateStrategy | nindent 4 }}
  template:
    metadata:
      labels:
        {{- merge (include "remuda.labels" $component | fromYaml) $own.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- /* The files are read only at the start, so a change must roll the pods. */}}
        {{- merge (dict "checksum/files" (toYaml $files | sha256sum)) $own.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "remuda.podFields" $component | nindent 6 }}
      containers:
        - name: agent
          {{- include "remuda.image" $component | nindent 10 }}
          args:
            - agent
            - --node=$(NODE_NAME)
            {{- range $file, $_ := $monitors }}
            - --monitor=/etc/remuda/{{ $file }}
            {{- end }}
            {{- if $own.kernelRules }}
            - --kernel-rules
            {{- end }}
            - --settings=/etc/remuda/settings.yaml
            - {{ printf "--nodefs=%s" $own.nodefs | quote }}
            {{- with $own.imagefs }}
            - {{ printf "--imagefs=%s" . | quote }}
            {{- end }}
            - --cgroup=/host/sys/fs/cgroup
            - --log-format={{ .Values.logFormat }}
            - {{ printf "--listen=%s:%d" .Values.listenAddress (int $own.port) | quote }}
            {{- range $own.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            {{- with $own.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ $own.port }}}
          # It is patient, since a node under pressure is where the agent is needed.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 10
          resources:
            {{- toYaml $own.resources | nindent 12 }}
          securityContext:
            {{- toYaml $own.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: files, mountPath: /etc/remuda, readOnly: true}
            - {name: cgroup, mountPath: /host/sys/fs/cgroup, readOnly: true}
            {{- range $path, $_ := $paths }}
            - name: host-{{ sha256sum $path | trunc 8 }}
              mountPath: {{ quote $path }}
              readOnly: true
              {{- if has $path (list $own.nodefs $own.imagefs) }}
              # Or it would keep hold of the volumes of pods that are gone.
              mountPropagation: HostToContainer
              {{- end }}
            {{- end }}
      volumes:
        - name: files
          configMap: {name: {{ include "remuda.name" $component }}}
        - name: cgroup
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        {{- range $path, $type := $paths }}
        - name: host-{{ sha256sum $path | trunc 8 }}
          hostPath: {path: {{ quote $path }}, type: {{ $type }}}
        {{- end }}
{{- end }}
