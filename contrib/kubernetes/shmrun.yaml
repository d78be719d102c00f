# Installs shmrun on every Linux node. Set the image and ENGINE, write the policy, then:
#   kubectl apply -f shmrun.yaml
# Deleting the DaemonSet leaves the nodes as they are. See shmrun-install(8).
apiVersion: v1
kind: Namespace
metadata:
  name: shmrun
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shmrun-policy
  namespace: shmrun
data:
  policy.conf: |
    # See shmrun-policy.conf(5). A change reaches the nodes with no restart.
    [defaults]
    shm_per_gpu = auto
    memory_share = auto

    [host]
    engine = containerd ; as ENGINE below
    max_map_count = 1048576

    [rule system]
    match_namespace = kube-system shmrun
    apply = none
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: shmrun
  namespace: shmrun
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: shmrun
  template:
    metadata:
      labels:
        app.kubernetes.io/name: shmrun
    spec:
      nodeSelector:
        kubernetes.io/os: linux
      # GPU nodes are often tainted.
      tolerations:
        - operator: Exists
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      hostPID: true
      # It opens no port; this lets it start before the node's pod network does.
      hostNetwork: true
      containers:
        - name: node
          image: shmrun:0.3.0
          command: [/node.sh, run]
          env:
            - name: ENGINE # or cri-o
              value: containerd
            - name: ACTION # or uninstall
              value: install
          securityContext:
            privileged: true
          readinessProbe:
            exec:
              command: [/node.sh, probe]
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            requests:
              cpu: 1m
              memory: 16Mi
            limits:
              memory: 256Mi
          volumeMounts:
            - name: policy
              mountPath: /policy
              readOnly: true
      volumes:
        - name: policy
          configMap:
            name: shmrun-policy
