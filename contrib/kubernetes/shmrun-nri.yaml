# The Helm chart with its default values, from contrib/helm/render. Set the image, then:
#   kubectl apply -f shmrun-nri.yaml
# The policy is the annotation shmrun-policy. Deleting the DaemonSet removes shmrun. See shmrun-kubernetes(7).
apiVersion: v1
kind: Namespace
metadata:
  name: shmrun
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: shmrun-nri
description: shmrun's pods go first, but never push a job off a full node.
value: 1000000000
preemptionPolicy: Never
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shmrun-report
  namespace: shmrun
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shmrun-report
rules:
  # get and patch add a repeat to an Event's count.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: shmrun-report
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: shmrun-report
subjects:
  - kind: ServiceAccount
    name: shmrun-report
    namespace: shmrun
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: shmrun-nri
  namespace: shmrun
  labels:
    app.kubernetes.io/instance: shmrun
    app.kubernetes.io/name: shmrun-nri
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: shmrun
      app.kubernetes.io/name: shmrun-nri
  updateStrategy:
    rollingUpdate:
      maxSurge: 10%
      maxUnavailable: 0
    type: RollingUpdate
  minReadySeconds: 5
  revisionHistoryLimit: 10
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: shmrun
        app.kubernetes.io/name: shmrun-nri
      annotations:
        shmrun-policy: |
          [rule system]
          match_namespace = kube-system
          apply = none
        tolerate-missing-nri-plugins.noderesource.dev: "true"
    spec:
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: "shmrun-nri"
      serviceAccountName: shmrun-report
      tolerations:
        - operator: Exists
      # Only the reporter gets a token.
      automountServiceAccountToken: false
      hostNetwork: true
      # To read which limits the engine can grant, and to measure containers.
      hostPID: true
      initContainers:
        - name: check
          image: "shmrun:0.3.0"
          imagePullPolicy: IfNotPresent
          command:
            - sh
            - -c
            - |
              #!/bin/sh
              # check.sh SOCKET: runs before the plugin, in its pod. Fails, with the cause, where the plugin could
              # not size a pod. SOCKET is the node's path.
              set -eu
              fail() {
                echo "$*; see shmrun-kubernetes(7)" >&2
                exit 1
              }
              /opt/shmrun/bin/shmrun check /policy/shmrun/policy.conf
              [ -S "/nri/${1##*/}" ] ||
                fail "this node has no NRI socket at $1: turn NRI on in the engine, or set the chart's socket"
              # This pod's own /dev/shm is one of those that the plugin must reach.
              mounts_of_shm() {
                awk -v device="$(awk '$5 == "/dev/shm" { last = $3 } END { print last }' /proc/self/mountinfo)" \
                  '$3 == device && $5 != "/dev/shm" { print $5 }' "/proc/$1/mountinfo"
              }
              if [ -z "$(mounts_of_shm self)" ]; then
                right=$(mounts_of_shm 1 | sed -E 's,/[^/]+(/userdata)?/shm$,,; q')
                fail "this node keeps its pods' shm where the plugin cannot see it: set the chart's distribution," \
                  "or stateDir=${right:-DIRECTORY}"
              fi
            - check.sh
            - "/var/run/nri/nri.sock"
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
          volumeMounts:
            - {name: policy, mountPath: /policy, readOnly: true}
            - {name: nri, mountPath: /nri, readOnly: true}
            - {name: state-0, mountPath: "/run/containerd/io.containerd.grpc.v1.cri/sandboxes", mountPropagation: HostToContainer}
            - {name: state-1, mountPath: "/run/containers/storage", mountPropagation: HostToContainer}
          resources:
            limits:
              cpu: 250m
              memory: 256Mi
            requests:
              cpu: 250m
              memory: 256Mi
          # The reporter's. Prometheus finds it here too, and here it does not keep the next pod off the node.
          ports:
            - {name: metrics, containerPort: 9747}
      containers:
        - name: nri
          image: "shmrun:0.3.0"
          imagePullPolicy: IfNotPresent
          command: [/opt/shmrun/bin/shmrun-nri]
          args:
            - "--socket=/nri/nri.sock"
            - --policy=/policy/shmrun/policy.conf
            - --map-count-file=/node/max_map_count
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
                - "--socket=/nri/nri.sock"
                - --ready
            # During a roll-out, an old pod that turns unready is deleted, so one slow probe must not do that.
            failureThreshold: 3
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            limits:
              cpu: 250m
              memory: 256Mi
            requests:
              cpu: 250m
              memory: 256Mi
          volumeMounts:
            - {name: policy, mountPath: /policy, readOnly: true}
            - {name: nri, mountPath: /nri, readOnly: true}
            - {name: state-0, mountPath: "/run/containerd/io.containerd.grpc.v1.cri/sandboxes", mountPropagation: HostToContainer}
            - {name: state-1, mountPath: "/run/containers/storage", mountPropagation: HostToContainer}
            - {name: log, mountPath: /var/log/shmrun}
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            - {name: map-count, mountPath: /node/max_map_count}
        - name: report
          image: "shmrun:0.3.0"
          imagePullPolicy: IfNotPresent
          command:
            - sh
            - -c
            - |
              while netstat -ltn | grep -q ':9747 ' && pidof shmrun-report >/dev/null; do
                echo 'waiting for the former pod to free port 9747'
                sleep 1
              done
              exec "$0" "$@"
            - /opt/shmrun/bin/shmrun-report
          args:
            - "--listen=127.0.0.1:9747"
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            # To look into other containers' entries in /proc. The program loads a seccomp filter
            # of its own, under which it can write no file.
            capabilities:
              drop: [ALL]
              add: [SYS_PTRACE, DAC_READ_SEARCH]
            appArmorProfile:
              type: Unconfined
            seLinuxOptions:
              type: spc_t
            seccompProfile:
              type: RuntimeDefault
          livenessProbe:
            httpGet: {path: /healthz, port: 9747, host: "127.0.0.1"}
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            limits:
              cpu: 100m
              memory: 128Mi
            requests:
              cpu: 100m
              memory: 128Mi
          volumeMounts:
            - {name: log, mountPath: /var/log/shmrun, readOnly: true}
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: log-links, mountPath: /var/log/containers, readOnly: true}
            - {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      volumes:
        # For the memory limits above a container, and its use of memory.
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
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
        - name: log
          emptyDir: {}
        - name: policy
          downwardAPI:
            # A volume's top directory is writable by all, and root refuses a policy in such a one.
            items:
              - path: shmrun/policy.conf
                fieldRef: {fieldPath: "metadata.annotations['shmrun-policy']"}
        # The directory, since the engine makes a new socket each time that it starts.
        - name: nri
          hostPath: {path: "/var/run/nri", type: DirectoryOrCreate}
        - name: state-0
          hostPath: {path: "/run/containerd/io.containerd.grpc.v1.cri/sandboxes", type: DirectoryOrCreate}
        - name: state-1
          hostPath: {path: "/run/containers/storage", type: DirectoryOrCreate}
        - name: map-count
          hostPath: {path: /proc/sys/vm/max_map_count}
