{{/* What the DaemonSet's pod shares with the one that checks an upgrade. */}}

{{/* The node's directories, as YAML. state is a list. config is a path, or "none" to mount nothing. */}}
{{- define "shmrun.paths" -}}
{{- $sandboxes := "io.containerd.grpc.v1.cri/sandboxes" -}}
{{- $containerd := print "/run/containerd/" $sandboxes -}}
{{- $crio := "/run/containers/storage" -}}
{{- /*
A node has /etc/containerd or /etc/crio, and a volume for the missing one would fail or create it.
So under auto there is none, and the plugin reads the config through the engine's /proc/PID/root.
*/ -}}
{{- $known := dict
  "auto" (list $containerd $crio "none")
  "containerd" (list $containerd "/etc/containerd")
  "cri-o" (list $crio "/etc/crio")
  "k3s" (list (print "/run/k3s/containerd/" $sandboxes) "/var/lib/rancher/k3s/agent/etc/containerd")
  "rke2" (list (print "/run/k3s/containerd/" $sandboxes) "/var/lib/rancher/rke2/agent/etc/containerd")
  "microk8s" (list (print "/var/snap/microk8s/common/run/containerd/" $sandboxes) "/var/snap/microk8s/current/args")
-}}
{{- $paths := get $known (.Values.distribution | default "auto" | lower) -}}
{{- if not $paths -}}
{{- fail (printf "distribution %q is not one of %s" .Values.distribution (keys $known | sortAlpha | join ", ")) -}}
{{- end -}}
state: {{ list .Values.stateDir | compact | default (initial $paths) | toJson }}
config: {{ .Values.engineConfigDir | default (last $paths) | quote }}
{{- end -}}

{{/*
A container's resources, from a list of those that were stated, its default CPU and its default memory.
With requests that equal its limits the pod is Guaranteed, and the kernel kills it among the last.
They are not in values.yaml, where Helm would merge them with stated ones that contradict them.
*/}}
{{- define "shmrun.resources" -}}
{{- $amounts := dict "cpu" (index . 1) "memory" (index . 2) -}}
{{- first . | default (dict "requests" $amounts "limits" $amounts) | toYaml -}}
{{- end -}}

{{- define "shmrun.pluginResources" -}}
{{- include "shmrun.resources" (list .Values.resources "250m" "256Mi") -}}
{{- end -}}

{{- define "shmrun.image" -}}
{{- with .Values.image -}}
image: "{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}"
imagePullPolicy: {{ .pullPolicy }}
{{- end -}}
{{- end -}}

{{- define "shmrun.podAnnotations" -}}
{{- $own := dict "tolerate-missing-nri-plugins.noderesource.dev" "true" -}}
{{- /* Each pod carries its own policy. So a change is a roll-out, and an old pod keeps the old one. */ -}}
{{- if .Values.plugin -}}
{{- $_ := set $own "shmrun-policy" (.Values.policy | default "") -}}
{{- end -}}
{{- merge $own (.Values.podAnnotations | default dict) | toYaml -}}
{{- end -}}

{{- define "shmrun.podSettings" -}}
tolerations: {{- toYaml .Values.tolerations | nindent 2 }}
{{- with .Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
# Only the reporter gets a token.
automountServiceAccountToken: false
hostNetwork: {{ .Values.hostNetwork }}
# To read which limits the engine can grant, and to measure containers.
hostPID: true
{{- end -}}

{{- define "shmrun.checkContainer" -}}
name: check
{{ include "shmrun.image" . }}
command:
  - sh
  - -c
  - {{ .Files.Get "check.sh" | replace "\t" "  " | toYaml | indent 2 | trim }}
  - check.sh
  - {{ quote .Values.socket }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  runAsUser: 0
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
  seLinuxOptions:
    type: spc_t
  seccompProfile:
    type: RuntimeDefault
volumeMounts: {{- include "shmrun.pluginMounts" . | nindent 2 }}
{{- end -}}

{{- define "shmrun.pluginMounts" -}}
{{- $paths := include "shmrun.paths" . | fromYaml -}}
- {name: policy, mountPath: /policy, readOnly: true}
- {name: nri, mountPath: /nri, readOnly: true}
{{- range $i, $path := $paths.state }}
- {name: state-{{ $i }}, mountPath: {{ quote $path }}, mountPropagation: HostToContainer}
{{- end }}
{{- if ne $paths.config "none" }}
- {name: engine-config, mountPath: {{ quote $paths.config }}, readOnly: true}
{{- end }}
{{- end -}}

{{- define "shmrun.pluginVolumes" -}}
{{- $paths := include "shmrun.paths" . | fromYaml -}}
- name: policy
  downwardAPI:
    # A volume's top directory is writable by all, and root refuses a policy in such a one.
    items:
      - path: shmrun/policy.conf
        fieldRef: {fieldPath: "metadata.annotations['shmrun-policy']"}
# The directory, since the engine makes a new socket each time that it starts.
- name: nri
  hostPath: {path: {{ dir .Values.socket | quote }}, type: DirectoryOrCreate}
{{- range $i, $path := $paths.state }}
- name: state-{{ $i }}
  hostPath: {path: {{ quote $path }}, type: DirectoryOrCreate}
{{- end }}
{{- if ne $paths.config "none" }}
- name: engine-config
  hostPath: {path: {{ quote $paths.config }}, type: Directory}
{{- end }}
{{- end -}}
