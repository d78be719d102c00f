{{- with .Values.admission }}
{{- if .enabled -}}
{{- /* The settings are literals: an API server loses a ConfigMap of parameters when the binding is made anew. */ -}}
{{- $caps := list -}}{{- /* Sorts by length, and an exact name after a glob of the same length. */ -}}
{{- range $namespace, $_ := .shmMaxByNamespace -}}
{{- $caps = append $caps (printf "%02d %t %s" (replace "*" "" $namespace | len) (contains "*" $namespace | not) $namespace) -}}
{{- end -}}
apiVersion: {{ include "shmrun.admissionVersion" $ }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ quote $.Release.Name }}
spec:
  failurePolicy: Ignore
  # A later webhook may add a container, or a /dev/shm of its own.
  reinvocationPolicy: IfNeeded
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  matchConditions:
    {{- with .excludeNamespaces }}
    - name: namespace-is-included
      expression: "!request.namespace.matches({{ include "shmrun.anyOf" . }})"
    {{- end }}
    - name: not-a-mirror-pod
      expression: "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"
    - name: not-host-ipc
      expression: "!object.spec.?hostIPC.orValue(false)"
    - name: not-windows
      expression: >-
        object.spec.?os.?name.orValue('') != 'windows' &&
        !object.spec.?nodeSelector.orValue({}).exists(key, key.endsWith('/windows-build') ||
          key.endsWith('kubernetes.io/os') && object.spec.nodeSelector[key] == 'windows') &&
        !object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms
          .orValue([]).exists(term, term.?matchExpressions.orValue([]).exists(e,
            e.key.endsWith('kubernetes.io/os') && e.operator == 'In' && e.?values.orValue([]) == ['windows']))
    - name: no-size-through-cri-o
      expression: >-
        !object.metadata.?annotations.orValue({}).exists(key, key in ['io.kubernetes.cri-o.ShmSize', 'shm-size.crio.io'])
    # Under MPS, NVIDIA's device plugin mounts its daemon's /dev/shm, which a volume would hide. A name or
    # a product that says only "shared" may mean MPS too.
    - name: no-resource-or-variable-of-mps
      expression: >-
        !(object.spec.containers + object.spec.?initContainers.orValue([])).exists(c,
          'nvidia.com/gpu.shared' in c.?resources.?limits.orValue({}) ||
          c.?env.orValue([]).exists(e, e.name.startsWith('CUDA_MPS_')))
    - name: no-node-label-of-mps
      expression: >-
        !(object.spec.?nodeSelector.orValue({}).transformList(key, value, key + '=' + value) +
          object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms
            .orValue([]).map(term, term.?matchExpressions.orValue([]).filter(e, e.operator == 'In')
              .map(e, e.?values.orValue([]).map(value, e.key + '=' + value).join(' ')).join(' ')))
          .exists(labels, labels.matches(
            '(sharing-strategy=mps|nvidia[.]com/mps[.]capable=true|nvidia[.]com/gpu[.]product=[^ ]*-SHARED)( |$)'))
  variables:
    - name: containers
      expression: >-
        object.spec.containers.transformList(i, c, {'path': dyn('/spec/containers/' + string(i)), 'spec': dyn(c)}) +
        object.spec.?initContainers.orValue([]).transformList(i, c,
          {'path': dyn('/spec/initContainers/' + string(i)), 'spec': dyn(c)})
    # For each container: whether it has a /dev/shm of its own, and the place of shmrun's among its mounts.
    - name: mounts
      expression: >-
        variables.containers.map(c, {
          'own': dyn((c.spec.?volumeDevices.orValue([]).map(d, d.devicePath) +
              c.spec.?volumeMounts.orValue([]).filter(m, m.name != 'shmrun-shm').map(m, m.mountPath))
            .exists(path, path.matches('(^|/[.][.]/)[/.]*dev([/.]+shm)?[/.]*$'))),
          'ours': dyn(c.spec.?volumeMounts.orValue([]).map(m, m.name + m.mountPath).indexOf('shmrun-shm/dev/shm'))})
    # For each container, the values of each hint. As in the plugin, the last one wins.
    - name: hints
      expression: >-
        variables.containers.map(c, ['shm', 'disable'].transformMapEntry(i, name, {name:
          c.spec.?env.orValue([]).filter(e, e.name == 'SHMRUN_' + name.upperAscii()).map(e, e.?value.orValue('')) +
          object.metadata.?annotations.orValue({}).filter(key, key.lowerAscii() == 'shmrun/' + name)
            .map(key, object.metadata.annotations[key])}))
    # For each container, the MiB that it asks for, or 0. Sizes are in powers of 1024, and a bad one is ignored.
    - name: asked
      expression: >-
        variables.hints.map(hints, ([0.0] + hints.shm.map(text, text.trim().lowerAscii())
          .filter(text, text.matches('^([0-9]{1,30}[.]?|[0-9]{0,30}[.][0-9]{1,30})(e[+-]?[0-9]{1,2})?[ \t]*([kmgtpe]i?)?b?$'))
          .filter(text, !text.matches('^[0-9.]+$') || double(text) >= 1048576.0)
          .map(text, double(text.find('^[0-9.]+(e[+-]?[0-9]+)?')) *
            {'': 1.0, 'k': 1024.0, 'm': 1048576.0, 'g': 1073741824.0, 't': 1099511627776.0, 'p': 1125899906842624.0,
              'e': 1152921504606846976.0}[text.find('[a-z]*$').find('[kmgtpe]')] / 1048576.0)
          .filter(size, size > 0.0 && size < 8796093022208.0))).map(sizes, sizes[sizes.size() - 1])
    # For each container, how many devices each of its accelerator resources stands for. An amount of a
    # device's memory or cores shows only that there is one. A device class needs no limit, only a request.
    - name: devices
      expression: >-
        variables.containers.map(c, [c.spec.?resources.?limits.orValue({}), c.spec.?resources.?requests.orValue({})].map(amounts,
          amounts.filter(name, name.matches({{ include "shmrun.anyOf" .accelerators }})).map(name, {
            'number': dyn(quantity(string(amounts[name])).asApproximateFloat()),
            'is_count': dyn(!name.matches('(?i)(mem|memory|percentage|ratio|([-._/]v?|gpu|milli)cores?)$'))})))
    # For each container, its accelerators, and 90% of the lower of its own and the pod's memory limit, in MiB.
    - name: limits
      expression: >-
        variables.containers.transformList(i, c, {
          'accelerators': variables.devices[i].map(found, [([0.0] + found.filter(d, d.is_count).map(d, double(d.number))).sum(),
            found.exists(d, d.number > 0.0) ? 1.0 : 0.0].max()).max(),
          'share': ([1e30] + [c.spec.?resources.?limits.orValue({}), dyn(object.spec).?resources.?limits.orValue({})].filter(l, 'memory' in l)
            .map(l, quantity(string(l.memory)).asApproximateFloat() * 9.0 / 10485760.0).filter(size, size > 0.0)).min()})
    - name: cap
      expression: >-
        {{- range $caps | sortAlpha | reverse }}
        {{- $namespace := splitList " " . | last }}
        request.namespace.matches({{ include "shmrun.anyOf" (list $namespace) }}) ? {{ get $.Values.admission.shmMaxByNamespace $namespace | include "shmrun.mebibytes" }} :
        {{- end }}
        {{ include "shmrun.mebibytes" (.shmMax | default "none") }}
    # In whole MiB, since a full volume of any other size gets its pod evicted. The pod gets its largest container's.
    - name: size
      expression: >-
        int([double(variables.cap), variables.limits.transformList(i, limits,
          variables.mounts[i].own || variables.hints[i].disable.size() > 0 &&
            !(variables.hints[i].disable[variables.hints[i].disable.size() - 1].lowerAscii() in ['', '0', 'false', 'no', 'off']) ? 0.0
          : variables.asked[i] > 0.0 ? [variables.asked[i] + 0.999, limits.share].min()
          : limits.accelerators > 0.0 && limits.share < 1e30 ? limits.share
          : limits.accelerators * 8192.0).max()].min())
    - name: volumes
      expression: object.spec.?volumes.orValue([]).filter(v, v.name == 'shmrun-shm')
    # A volume of that name is shmrun's from an earlier call, or else the pod's own.
    - name: applies
      expression: >-
        variables.volumes.size() == 0 ? variables.size > 64
        : variables.volumes[0].?emptyDir.?medium.orValue('') == 'Memory' && variables.mounts.exists(m, m.ours >= 0)
  # One patch, so that a mount never comes without its volume. ApplyConfiguration would fail on any pod
  # that repeats a variable or a port.
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          !variables.applies ? [] :
          (has(object.spec.volumes) ? [] : [JSONPatch{op: 'add', path: '/spec/volumes', value: []}]) +
          (variables.volumes.size() > 0 ? [] : [JSONPatch{op: 'add', path: '/spec/volumes/-', value: {'name': dyn('shmrun-shm'),
            'emptyDir': dyn({'medium': 'Memory', 'sizeLimit': string(variables.size) + 'Mi'})}}]) +
          variables.containers.transformList(i, c, !has(c.spec.volumeMounts),
            JSONPatch{op: 'add', path: c.path + '/volumeMounts', value: []}) +
          variables.mounts.transformList(i, m, !m.own && m.ours < 0, JSONPatch{op: 'add',
            path: variables.containers[i].path + '/volumeMounts/-', value: {'name': 'shmrun-shm', 'mountPath': '/dev/shm'}}) +
          variables.mounts.transformList(i, m, m.own && m.ours >= 0, JSONPatch{op: 'remove',
            path: variables.containers[i].path + '/volumeMounts/' + string(m.ours)})
---
apiVersion: {{ include "shmrun.admissionVersion" $ }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ quote $.Release.Name }}
spec:
  policyName: {{ quote $.Release.Name }}
{{- end }}
{{- end }}
