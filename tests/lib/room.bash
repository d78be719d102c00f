# Pods that share a /dev/shm, as the plugin and the hook must both size them.
# shellcheck disable=SC2016,SC2034 # the pods' shells expand these; the tests use the variables

# shellcheck source=tests/lib/chart.bash
source "${BASH_SOURCE[0]%/*}/chart.bash"

# A node with 4G for its pods, on which a container restarts at once.
KUBELET_SETTINGS="systemReserved: {memory: $(awk '/^MemTotal/ { print $2 - 4194304 }' /proc/meminfo)Ki}
crashLoopBackOff: {maxContainerRestartPeriod: 1s}"

IDLE='echo started; exec sleep 999'

# Definitions for create_pod's filter. Each edits a container, but for the last two.
SPEC='def variable($name; $value): .env += [{$name, $value}];
	def ml: variable("PYTORCH_VERSION"; "2");
	def memory($size): .resources = {limits: {memory: $size}, requests: {memory: "16Mi"}};
	def runs($script): .command = ["sh", "-c", $script];
	def main(edit): .spec.containers[0] |= edit;
	def another($name): .spec.containers[0] | {$name, image, imagePullPolicy, command: ["sh", "-c", "echo started; exec sleep 999"]};'

# pod NAME SCRIPT [FILTER]
pod() {
	create_pod default "$1" "$2" "$SPEC .spec.terminationGracePeriodSeconds = 0 | ${3-.}"
}

# started POD [CONTAINER]
started() {
	await kubelet pod_says default "$1" "${2-main}" started
}

shm_of() {
	echo "/proc/$(pid_of "$1" "${2-main}")/root/dev/shm"
}

# has_size POD BYTES
has_size() {
	equal "$(($(stat -f -c '%b * %S' "$(shm_of "$1")")))" "$2"
}

restarts_of() {
	kubectl get pod "$1" -o json | jq --arg name "${2-main}" '.status.containerStatuses[] | select(.name == $name).restartCount'
}

# has_restarted POD COUNT [CONTAINER]
has_restarted() {
	(($(restarts_of "$1" "${3-main}") >= $2))
}

# cache MIB: a script that holds a heap of that size, fills /dev/shm, and carries on.
cache() {
	echo "echo started; dd if=/dev/zero bs=$1M count=1 2>/dev/null | { head -c 1 >/dev/null
		mkdir -p /dev/shm/cache; cat /dev/zero >/dev/shm/cache/\$RANDOM\$RANDOM; sleep 1
		pidof dd >/dev/null && echo healthy && sleep 999; }; exit 137"
}

# half_of BYTES: in whole pages.
half_of() {
	echo $(($1 / 2 & ~4095))
}

delete_pods() {
	kubectl delete pods --all --wait=false
}

check_sidecars() {
	local trainer='main(ml | memory("256Mi"))' name
	pod init "$IDLE" "$trainer"' | .spec.initContainers = [another("init") | ml | runs("true")]'
	pod before "$IDLE" "$trainer"' | .spec.initContainers = [another("side") | ml | .restartPolicy = "Always"]'
	pod after "$IDLE" "$trainer"' | .spec.containers += [(another("side") | ml), another("plain")]'
	pod database "$IDLE" 'main(memory("256Mi")) | .spec.initContainers = [another("init") | ml | runs("true")] |
		.spec.containers += [another("side")]'
	pod opted-out "$IDLE" 'main(ml | variable("SHMRUN_DISABLE"; "1")) | .spec.containers += [another("side")]'
	pod asked "$IDLE" 'main(variable("SHMRUN_SHM"; "100M")) | .spec.containers += [another("side") | ml]'
	started init
	started before
	started after plain
	for name in database opted-out asked; do
		started $name side
	done
	for name in init before after; do
		has_size $name "$(cap_under $((256 * MIB)))"
	done
	has_size database $((64 * MIB))
	has_size opted-out $((64 * MIB))
	has_size asked $((100 * MIB))
	delete_pods
}

check_wedge() {
	local trainer='main(ml | memory("256Mi"))'
	pod kept "$(cache 100)" "$trainer"' | .metadata.annotations["shmrun/leftovers"] = "keep"'
	pod failing 'echo started; head -c 80m /dev/zero >/dev/shm/$RANDOM$RANDOM; exit 1' 'main(ml | memory("1Gi"))'
	pod wedged "$(cache 100)" "$trainer"' | .spec.initContainers = [another("init") | memory("256Mi") |
		runs("mkdir /dev/shm/cache; echo data >/dev/shm/cache/staged")]'
	await kubelet pod_says default wedged main healthy
	(($(restarts_of wedged) <= 4))
	has_size wedged "$(half_of "$(cap_under $((256 * MIB)))")"
	equal "$(<"$(shm_of wedged)/cache/staged")" data
	# Neither a pod that says keep, nor one that fails for another reason, loses a file.
	await kubelet has_restarted kept 2
	await kubelet has_restarted failing 2
	holds "$(jq -s . "$1")" 'map(select(.removed).pod) | unique == ["wedged"]'
	delete_pods
}

check_removal() {
	local trainer='exec 3>/dev/shm/open; echo a >&3; echo b >/dev/shm/closed; : >/dev/shm/empty
		mkdir /dev/shm/here; cd /dev/shm/here; echo started; exec sleep 999'
	local side='[ -e /state/ran ] && echo restarted && exec sleep 999; touch /state/ran
		until [ -e /dev/shm/here ]; do sleep 0.1; done; cd /dev/shm; mkdir -p own/below; echo c | tee own/below/file here/file'
	local spec
	spec='.metadata.annotations["shmrun/leftovers"] = "remove" | .spec.volumes = [{name: "state", emptyDir: {}}] |
		.spec.initContainers = [another("side") | runs('"$(jq -Rs <<<"$side")"') | .restartPolicy = "Always" |
			.securityContext.runAsUser = 1000 | .volumeMounts = [{name: "state", mountPath: "/state"}]]'
	pod enlarged "umask 0; $trainer" "main(ml) | $spec"
	pod untouched "umask 0; $trainer" "$spec"
	await kubelet pod_says default enlarged side restarted
	await kubelet pod_says default untouched side restarted
	equal "$(cd "$(shm_of enlarged)" && find . -mindepth 1 | sort | xargs)" './closed ./empty ./here ./open'
	[[ -e $(shm_of untouched)/own/below/file ]]
	delete_pods
}
