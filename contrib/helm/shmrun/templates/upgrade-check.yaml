{{- /*
Tries the new values on a node where the old ones work, before Helm changes anything. A DaemonSet
with bad values would still give them to each new node, and to each whose pod is replaced.
*/ -}}
{{- $working := dict -}}
{{- if and .Release.IsUpgrade .Values.plugin -}}
{{- range (lookup "v1" "Pod" .Release.Namespace "").items -}}
{{- $labels := .metadata.labels | default dict -}}
{{- $conditions := dict -}}
{{- range .status.conditions }}{{ $_ := set $conditions .type .status }}{{ end -}}
{{- if and (eq (get $labels "app.kubernetes.io/name") "shmrun-nri") (eq (get $labels "app.kubernetes.io/instance") $.Release.Name)
  (eq (get $conditions "Ready") "True") (not .metadata.deletionTimestamp) -}}
{{- $working = .spec -}}
{{- end -}}
{{- end -}}
{{- end -}}
{{- if $working -}}
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-check
  namespace: {{ .Release.Namespace }}
  {{- with .Values.podLabels }}
  labels: {{- toYaml . | nindent 4 }}
  {{- end }}
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
    {{- include "shmrun.podAnnotations" . | nindent 4 }}
spec:
  nodeName: {{ quote $working.nodeName }}
  serviceAccountName: {{ quote $working.serviceAccountName }}
  restartPolicy: Never
  {{- include "shmrun.podSettings" . | nindent 2 }}
  containers:
    - {{ include "shmrun.checkContainer" . | indent 6 | trim }}
      # It has to fit on a full node.
      resources:
        requests: {cpu: 0, memory: 0}
        limits: {{- (include "shmrun.pluginResources" . | fromYaml).limits | toYaml | nindent 10 }}
  volumes: {{- include "shmrun.pluginVolumes" . | nindent 4 }}
{{- end }}
