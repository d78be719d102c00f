#!/usr/bin/env bats
# The Debian package's whole life on a host with systemd, cgroup v2 and AppArmor. The tests run in
# order, each on the host that the one before has left.
# shellcheck disable=SC2016 # the guest's shell expands these

load guest

# As process 1, a bare sleep would ignore TERM, and hold up a shutdown.
IDLE='["sh", "-c", "trap exit TERM; sleep 86400 & wait"]'

setup_file() {
	boot_guest
	on root "dpkg --install /srv/shmrun.deb
		docker import --change 'ENV PATH=/bin' --change 'CMD $IDLE' /srv/image.tar $IMAGE
		podman import --quiet /srv/image.tar $IMAGE"
	on user "podman import --quiet /srv/image.tar $IMAGE"
}

teardown_file() {
	end_guest
}

service_shm() {
	await "docker exec service sh -c '$SHM_BYTES'"
}

# Prints the shm of the pod's latest container. The kubelet, which is a heavy load here, then stops.
pod_shm() {
	await 'cat /var/log/pods/*/main/*.log | cut -d" " -f4- | grep .'
	on root 'systemctl stop kubelet; rm /var/log/pods/*/main/*.log'
}

files_now() {
	on root 'find /etc/{docker,containers,containerd,shmrun} /var/lib/shmrun /usr/bin/shmrun* -type f -exec cksum {} + | sort'
}

@test "the host has systemd, cgroup v2 and AppArmor, and the package alone changes no engine" {
	equal "$(on root 'cat /proc/1/comm; stat -f -c %T /sys/fs/cgroup' | xargs)" 'systemd cgroup2fs'
	contains "$(on root "docker run --rm --network none $IMAGE cat /proc/self/attr/current")" 'docker-default (enforce)'
	equal "$(shm_of root docker -m 300m)" $((64 * MIB))
	equal "$(on root 'systemctl is-active shmrun-nri || :')" inactive
}

@test "rootless podman is sized with no noise, and doctor names the sysctl that it cannot raise" {
	on root 'shmrun install podman'
	equal "$(shm_of user podman -m 300m)" "$(cap_under $((300 * MIB)))"
	equal "$(on root 'journalctl --quiet --identifier shmrun --priority warning --grep jsonl || :')" ''
	contains "$(finding user decisions)" '1 went without vm.max_map_count'
	contains "$(finding user max_map_count)" 'problem: 65530'
	contains "$(finding root max_map_count)" 'problem: 65530'
	follow_fix root max_map_count
	contains "$(finding user max_map_count)" 'ok: 1048576'
	on root 'rm /etc/sysctl.d/*shmrun*; sysctl -w vm.max_map_count=65530'
}

@test "rootful podman is sized, and raises the sysctl" {
	equal "$(shm_of root podman -m 300m)" "$(cap_under $((300 * MIB)))"
	equal "$(on root 'sysctl -n vm.max_map_count')" 1048576
}

@test "Docker is sized after a reload, by the wrapper before that" {
	equal "$(shm_of user 'shmrun -q docker' -m 300m)" "$(cap_under $((300 * MIB)))"
	on root 'shmrun install docker'
	follow_fix root docker
	await 'docker info --format {{.DefaultRuntime}} | grep -x shmrun'
	on root "docker run -d --name service --restart always --network none -m 400m -e PYTORCH_VERSION=2 $IMAGE"
	equal "$(service_shm)" "$(cap_under $((400 * MIB)))"
}

@test "a slice's memory limit stands for the RAM of the containers that share it" {
	on root 'printf "[Slice]\nMemoryMax=500M\n" >/etc/systemd/system/jobs.slice; systemctl start jobs.slice'
	equal "$(shm_of root docker --cgroup-parent jobs.slice)" $((250 * MIB))
	equal "$(shm_of root podman --cgroup-parent jobs.slice)" $((250 * MIB))
	on root 'systemctl set-property --runtime user-$(id -u user).slice MemoryMax=600M'
	equal "$(shm_of user podman)" $((300 * MIB))
}

@test "status leaves a stopped Docker stopped, though its socket is listening" {
	on root 'systemctl stop docker.service 2>/dev/null; systemctl is-active docker.socket'
	for user in root user; do
		contains "$(on $user 'shmrun status 2>&1')" 'docker: its daemon is not running'
		on $user 'shmrun doctor; shmrun explain --container service; shmrun plan docker run job' || :
	done
	equal "$(on root 'systemctl is-active docker.service || :')" inactive
	on root 'systemctl start docker'
}

@test "containerd's pods are sized by the plugin's unit" {
	on root 'cat >/etc/containerd/config.toml' <<-EOF
		version = 2
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "$IMAGE"
		[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
		runtime_type = "io.containerd.runc.v2"
		options.SystemdCgroup = true
		[plugins."io.containerd.nri.v1.nri"]
		disable = false
	EOF
	jq -n --arg image "$IMAGE" --arg script "$SHM_BYTES; trap exit TERM; sleep 86400 & wait" '{
		apiVersion: "v1", kind: "Pod", metadata: {name: "train"},
		spec: {hostNetwork: true, containers: [{name: "main", $image, imagePullPolicy: "Never",
			command: ["sh", "-c", $script], env: [{name: "PYTORCH_VERSION", value: "2"}],
			resources: {limits: {memory: "256Mi"}}}]}}' | on root 'mkdir /etc/pods; cat >/etc/pods/train.json'
	on root 'cat >/etc/kubelet.yaml' <<-EOF
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		staticPodPath: /etc/pods
		cgroupDriver: systemd
		enableServer: false
		makeIPTablesUtilChains: false
		authentication: {webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
	EOF
	on root 'cat >/etc/systemd/system/kubelet.service' <<-EOF
		[Unit]
		After=containerd.service shmrun-nri.service
		[Service]
		ExecStartPre=/bin/sh -c 'until shmrun-nri --ready || ! command -v shmrun-nri; do sleep 1; done'
		ExecStart=/usr/local/bin/kubelet --config /etc/kubelet.yaml
		[Install]
		WantedBy=multi-user.target
	EOF
	on root "systemctl restart containerd
		docker save $IMAGE | ctr -n k8s.io images import -
		systemctl enable --now shmrun-nri kubelet"
	equal "$(pod_shm)" "$(cap_under $((256 * MIB)))"
	contains "$(finding root nri)" 'ok: shmrun-nri is connected'
}

@test "after a reboot, the service and the pod are sized again" {
	reboot_guest
	equal "$(pod_shm)" "$(cap_under $((256 * MIB)))"
	equal "$(service_shm)" "$(cap_under $((400 * MIB)))"
	equal "$(on root 'sysctl -n vm.max_map_count')" 1048576
	on root 'shmrun doctor'
}

@test "an upgrade restarts the plugin, and no container" {
	plugin='systemctl show --value --property MainPID shmrun-nri'
	service='docker inspect --format {{.State.Pid}} service'
	pids=("$(on root "$plugin")" "$(on root "$service")")
	on root 'dpkg --install /srv/shmrun.deb'
	await 'shmrun-nri --ready'
	[[ $(on root "$plugin") != "${pids[0]}" ]]
	equal "$(on root "$service")" "${pids[1]}"
	equal "$(shm_of root docker -m 300m)" "$(cap_under $((300 * MIB)))"
}

@test "a purge is refused while Docker needs shmrun, and changes nothing" {
	before=$(files_now)
	run -100 on root 'apt-get -y purge shmrun'
	contains "$output" 'created with the runtime shmrun (1)'
	on root 'docker rm --force service'
	run -100 on root 'apt-get -y purge shmrun'
	contains "$output" 'run: shmrun uninstall docker && systemctl restart docker'
	equal "$(files_now)" "$before"
	on root 'systemctl is-active shmrun-nri'
	equal "$(shm_of root docker -m 300m)" "$(cap_under $((300 * MIB)))"
}

@test "after the steps that it names, a purge leaves no trace, and every engine works" {
	on root 'shmrun uninstall docker && systemctl restart docker; apt-get -y purge shmrun'
	equal "$(on root 'systemctl is-active shmrun-nri || :')" inactive
	equal "$(on root 'grep -rls shmrun /etc/{docker,containers,containerd} || :
		find /etc /usr /var/lib /var/log -xdev -name "*shmrun*" ! -path "/var/lib/docker/*"')" ''
	equal "$(shm_of root docker)" $((64 * MIB))
	equal "$(shm_of root podman)" 65536000
	equal "$(shm_of user podman)" 65536000
	on root 'sed -i s/256Mi/200Mi/ /etc/pods/train.json; systemctl start kubelet'
	equal "$(pod_shm)" $((64 * MIB))
}
