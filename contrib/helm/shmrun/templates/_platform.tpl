{{/* gke, openshift or other. */}}
{{- define "shmrun.platform" -}}
{{- $apis := .Capabilities.APIVersions -}}
{{- if ne .Values.platform "auto" -}}
{{ .Values.platform }}
{{- else if $apis.Has "security.openshift.io/v1" -}}
openshift
{{- else if or (contains "-gke." .Capabilities.KubeVersion.Version) ($apis.Has "networking.gke.io/v1") -}}
gke
{{- else -}}
other
{{- end -}}
{{- end -}}
