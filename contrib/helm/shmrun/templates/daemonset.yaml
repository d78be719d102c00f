{{- if or .Values.plugin .Values.report.enabled -}}
{{- $paths := include "shmrun.paths" . | fromYaml -}}
{{- $selector := dict "app.kubernetes.io/name" "shmrun-nri" "app.kubernetes.io/instance" .Release.Name -}}
{{- $port := int .Values.report.port -}}
{{- /* An empty host is every address. */ -}}
{{- $host := .Values.report.host | default (.Values.podMonitor.enabled | default false | ternary "" "127.0.0.1") -}}
{{- /* Not a default in values.yaml, where Helm would merge it with a strategy that contradicts it. */ -}}
{{- $strategy := deepCopy .Values.updateStrategy -}}
{{- if and .Values.plugin (ne (toString $strategy.type) "OnDelete") (not ($strategy.rollingUpdate).maxUnavailable) -}}
{{- $_ := set $strategy "rollingUpdate" (dict "maxUnavailable" 0 "maxSurge" (($strategy.rollingUpdate).maxSurge | default "10%")) -}}
{{- end -}}
{{- $sharesPort := and .Values.plugin .Values.report.enabled .Values.hostNetwork -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-nri
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (dict) $selector (.Values.labels | default dict) | toYaml | nindent 4 }}
  {{- with .Values.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  updateStrategy: {{- merge $strategy (dict "type" "RollingUpdate") | toYaml | nindent 4 }}
  {{- with pick .Values "minReadySeconds" "revisionHistoryLimit" }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  template:
    metadata:
      labels: {{- merge (dict) $selector (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations: {{- include "shmrun.podAnnotations" . | nindent 8 }}
    spec:
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ eq . "auto" | ternary (print $.Release.Name "-nri") . | quote }}
      {{- end }}
      serviceAccountName: {{ .Release.Name }}-report
      {{- include "shmrun.podSettings" . | nindent 6 }}
      {{- if .Values.plugin }}
      initContainers:
        - {{ include "shmrun.checkContainer" . | indent 10 | trim }}
          resources: {{- include "shmrun.pluginResources" . | nindent 12 }}
          {{- if $sharesPort }}
          # The reporter's. Prometheus finds it here too, and here it does not keep the next pod off the node.
          ports:
            - {name: metrics, containerPort: {{ $port }}}
          {{- end }}
      {{- end }}
      containers:
        {{- if .Values.plugin }}
        - name: nri
          {{- include "shmrun.image" . | nindent 10 }}
          command: [/opt/shmrun/bin/shmrun-nri]
          args:
            - {{ print "--socket=/nri/" (base .Values.socket) | quote }}
            - --policy=/policy/shmrun/policy.conf
            {{- if ne $paths.config "none" }}
            - {{ print "--engine-config=" $paths.config | quote }}
            {{- end }}
            {{- if .Values.raiseMapCount }}
            - --map-count-file=/node/max_map_count
            {{- end }}
          {{- with .Values.env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            # Resizing a mount takes SYS_ADMIN, and the default AppArmor and SELinux profiles forbid
            # it. Looking into an image takes the next two, and clearing another user's leftovers the
            # last three. The program loads a strict seccomp filter of its own.
            capabilities:
              drop: [ALL]
              add: [SYS_ADMIN, SYS_PTRACE, DAC_OVERRIDE, FOWNER, LEASE]
            appArmorProfile:
              type: Unconfined
            seLinuxOptions:
              type: spc_t
          readinessProbe:
            exec:
              command:
                - /opt/shmrun/bin/shmrun-nri
                - {{ print "--socket=/nri/" (base .Values.socket) | quote }}
                - --ready
            # During a roll-out, an old pod that turns unready is deleted, so one slow probe must not do that.
            failureThreshold: 3
            periodSeconds: 10
            timeoutSeconds: 5
          resources: {{- include "shmrun.pluginResources" . | nindent 12 }}
          volumeMounts:
            {{- include "shmrun.pluginMounts" . | nindent 12 }}
            - {name: log, mountPath: /var/log/shmrun}
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            {{- if .Values.raiseMapCount }}
            - {name: map-count, mountPath: /node/max_map_count}
            {{- end }}
        {{- end }}
        {{- if .Values.report.enabled }}
        - name: report
          {{- include "shmrun.image" . | nindent 10 }}
          command:
            {{- if $sharesPort }}
            - sh
            - -c
            - |
              while netstat -ltn | grep -q ':{{ $port }} ' && pidof shmrun-report >/dev/null; do
                echo 'waiting for the former pod to free port {{ $port }}'
                sleep 1
              done
              exec "$0" "$@"
            {{- end }}
            - /opt/shmrun/bin/shmrun-report
          args:
            - {{ printf "--listen=%s:%d" $host $port | quote }}
            {{- if and (not .Values.plugin) .Values.admission.enabled }}
            # Nothing on the node makes decisions, so none is missing.
            - --log=off
            {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            {{- with .Values.report.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- if not $sharesPort }}
          ports:
            - {name: metrics, containerPort: {{ $port }}}
          {{- end }}
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            # To look into other containers' entries in /proc. The program loads a seccomp filter
            # of its own, under which it can write no file.
            capabilities:
              drop: [ALL]
              add: [SYS_PTRACE, DAC_READ_SEARCH]
            {{- with .Values.report.appArmorProfile }}
            appArmorProfile: {{- toYaml . | nindent 14 }}
            {{- end }}
            seLinuxOptions:
              type: spc_t
            seccompProfile:
              type: RuntimeDefault
          {{- /* The kubelet would not expand a variable in a probe. */}}
          {{- if not (contains "$(" $host) }}
          livenessProbe:
            {{- if has $host (list "" "[::]" "0.0.0.0") }}
            httpGet: {path: /healthz, port: {{ $port }}}
            {{- else if .Values.hostNetwork }}
            httpGet: {path: /healthz, port: {{ $port }}, host: {{ trimAll "[]" $host | quote }}}
            {{- else }}
            # The kubelet cannot reach a pod's own loopback.
            exec:
              command: [wget, -q, -Y, "off", -O, "-", {{ printf "http://%s:%d/healthz" $host $port | quote }}]
            {{- end }}
            periodSeconds: 30
            timeoutSeconds: 10
          {{- end }}
          resources: {{- include "shmrun.resources" (list .Values.report.resources "100m" "128Mi") | nindent 12 }}
          volumeMounts:
            - {name: log, mountPath: /var/log/shmrun, readOnly: true}
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: log-links, mountPath: /var/log/containers, readOnly: true}
            - {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
        {{- end }}
      volumes:
        # For the memory limits above a container, and its use of memory.
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        {{- if .Values.report.enabled }}
        - name: pod-logs
          hostPath: {path: /var/log/pods, type: Directory}
        - name: log-links
          hostPath: {path: /var/log/containers, type: Directory}
        - name: account
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 3600}
              # Optional, so that the plugin starts whether or not it is there yet.
              - configMap: {name: kube-root-ca.crt, optional: true}
        {{- end }}
        {{- if not .Values.plugin }}
        - name: log
          hostPath: {path: /var/log/shmrun, type: DirectoryOrCreate}
        {{- else }}
        - name: log
          emptyDir: {}
        {{- include "shmrun.pluginVolumes" . | nindent 8 }}
        {{- if .Values.raiseMapCount }}
        - name: map-count
          hostPath: {path: /proc/sys/vm/max_map_count}
        {{- end }}
        {{- end }}
{{- end }}
