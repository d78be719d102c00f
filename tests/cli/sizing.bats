#!/usr/bin/env bats
# The sizing model, against its formulas and against measured peaks.

load ../lib/cli

@test "the need follows the model" {
	run -0 plan --ranks 8 --loaders 1 --workers 8 --batch-size 256 --sample-shape 3x224x224 \
		--tensors-per-batch 1
	need=$((8 * (18 * 256 * 3 * 224 * 224 * 4 + 42 * 4096)))
	holds "$output" ".shm.need_bytes == $need and (.shm.size_bytes - $need * 1.25 | . >= 0 and . < $MIB)"
	holds "$output" '.nofile.need == 32 + 40 + 18 and .max_map_count.need == 850 + 64 + 18'
}

@test "an unknown batch gets the job's share, and a small one shm_min" {
	holds "$(plan --gpus 4)" ".shm.size_bytes == 128 * $GIB and .inputs.workers.source == \"assumed\""
	holds "$(plan --batch-bytes 1M)" ".shm.size_bytes == $GIB"
	holds "$(plan --workers 0 --batch-bytes 1G --gpus 1)" '.shm.need_bytes == 0'
	holds "$(plan --workers 0 --batch-bytes 1G --gpus 2)" ".shm.need_bytes > 64 * $MIB"
}

# Each line of stdin is "GIB|REASON|WORDS OF PLAN".
expect_shares() {
	local size reason words
	while IFS='|' read -r size reason words; do
		run -0 eval "plan $words"
		equal "$words: $(jq ".shm.size_bytes / $GIB * 10 | round / 10" <<<"$output")" "$words: $size"
		contains "$(jq -r .shm.reason <<<"$output")" "$reason"
	done
}

@test "the share follows the memory limit, or else the job's part of the host's GPUs" {
	expect_shares <<-'EOF'
		128|this job's share: 4 of the host's 8 GPUs, so 4/8 of the 256G allowed|docker run --gpus 4 i
		256|this job's share: 50% of the host's 512G, for 8 GPUs|docker run --gpus all i
		32|1 rank on a host with 8 GPUs|docker run i
		64|2 ranks on a host with 8 GPUs|docker run --gpus 1 i torchrun --nproc-per-node 2 x.py
		256|with no GPUs to divide that by|--host-gpus 0 docker run i
		1.8|this job's share: 90% of the memory limit of 2G|docker run --gpus 4 -m 2g i
		90|90% of the memory limit of 100G|docker run -m 100g i
		32|1/8 of the 256G allowed|docker run -m 1t i
		8|1 GPU x 8G, as this job's share of the host is only 4G|--host-memory 64G docker run --gpus 1 i
		256|for 8 GPUs|docker run --gpus all -e CUDA_VISIBLE_DEVICES=0 i
	EOF
	holds "$(shmrun plan --json --policy policy.conf docker -H tcp://far run --gpus 2 i)" ".shm.size_bytes == 16 * $GIB"
}

@test "hints that state a batch's bytes are exact, but a command line can only raise the size" {
	expect_shares <<-'EOF'
		2|asked for by --shm|--shm 2G docker run --gpus 4 i
		1|shm_min|--batch-size 2 --sample-shape 3x32x32 docker run --gpus 1 i
		32|this job's share|--sample-shape 3x32x32 docker run --gpus 1 i python train.py -b 2
		256|this job's share|docker run --gpus 8 i torchrun --nproc-per-node 8 pretrain_gpt.py --micro-batch-size 2 --seq-length 2048
		80.5|need 64.4G + 25%|docker run --gpus 1 i vllm serve m --kv-offloading-size 64
	EOF
}

@test "a policy's numbers give the sizes that they state" {
	policy '[defaults]' 'shm_per_gpu = 8G' 'memory_share = 50%'
	expect_shares <<-'EOF'
		32|4 GPUs x 8G|docker run --gpus 4 i
		8|1 GPU x 8G|docker run --gpus all -e CUDA_VISIBLE_DEVICES=0 i
		1|capped at 50% of the memory limit of 2G|docker run -m 2g i
	EOF
	policy '[defaults]' 'shm_per_gpu = AUTO' 'memory_share = "Auto"' 'shm_max = 20G'
	expect_shares <<<"20|capped at the policy's shm_max; else 128G: this job's share|docker run --gpus 4 i"
}

@test "nearly every public ML launch gets its author's size, and other services get nothing" {
	require python3
	run -0 python3 "$TESTS/bench/launches.py"
	holds "$output" 'all(.left_alone, .reports; .missed == []) and all(.above_default, .near_author; .missed == ["t26"])'
	readme_says "$(jq -r '.near_author | "\(.rows - (.missed | length)) of \(.rows) public ML launches"' <<<"$output")"
	readme_says "all $(jq .reports.rows <<<"$output") public reports"
}

# need WORDS...: of a run with 8 GPUs, in whole GiB.
need() {
	plan docker run --gpus 8 image "$@" | jq ".shm.need_bytes / $GIB | floor"
}

@test "the caches that vLLM is told to keep are in the need, however they are spelt" {
	base=$(need vllm serve m)
	while IFS='|' read -r more words; do
		equal "$words: $(eval "need $words")" "$words: $((base + more))"
	done <<-'EOF'
		64|vllm serve m --kv-offloading-size 64
		64|--model m --kv_offloading_size=64.0
		0|vllm serve m --kv-offloading-size 64 --kv-offloading-backend lmcache
		10|vllm serve m --kv-transfer-config '{"kv_connector_extra_config": {"cpu_bytes_to_use": 10737418240}}'
		10|vllm serve m --kv-transfer-config.kv_connector_extra_config.cpu_bytes_to_use 10737418240
		1|vllm serve m --ec-transfer-config '{"ec_connector_extra_config":{"ec_cpu_bytes":1073741824}}'
		4|vllm serve m --mm-processor-cache-type shm
		18|vllm serve m --mm-processor-cache-gb 16 --mm-processor-cache-type=shm --enable-shm-tensor-arena
		0|vllm serve m --mm-processor-cache-gb 16
	EOF
}

@test "only the engines on this machine count their caches" {
	local words server=(image vllm serve m --kv-offloading-size 40)
	for gpus in '--gpus 1' ''; do
		# shellcheck disable=SC2016 # the container's shell would expand it
		for words in '-dp 32 --data-parallel-rank 3' '-dp 32 -dpn $RANK' '-dp 8 -dpl 1' '-dp 4 -n 4' '-dp 2 --nnodes=2'; do
			# shellcheck disable=SC2086 # several words
			holds "$(plan docker run $gpus "${server[@]}" $words)" ".shm.need_bytes == 40 * $GIB + 400 * $MIB"
		done
	done
	holds "$(plan docker run "${server[@]}" -dp 8 -dpl 2)" ".shm.need_bytes / $GIB | floor == 80"
	holds "$(plan docker run --gpus 4 "${server[@]}" -tp 2 -dp 16 --data-parallel-backend ray)" ".shm.need_bytes / $GIB | floor == 82"
}

@test "SGLang's flags that fill /dev/shm get a warning, until a size is stated" {
	local server=(docker run --gpus 1 image python -m sglang.launch_server)
	holds "$(plan "${server[@]}" --offload-mode shm_cpu)" '.warnings[0] | test("--offload-mode shm_cpu .* --shm")'
	holds "$(plan "${server[@]}" --enable-hi-engram local)" '.warnings[0] | test("--enable-hi-engram .* --shm")'
	holds "$(plan --shm 200G "${server[@]}" --offload-mode=shm_cpu)" '.warnings == []'
	holds "$(plan "${server[@]}" --offload-mode cpu)" '.warnings == []'
	holds "$(plan "${server[@]}" --enable-hi-engram local --hi-engram-config '{"local_dir": "/data"}')" '.warnings == []'
}

@test "a MIG slice counts as its part of a GPU, however it is named" {
	local slices=MIG-a,MIG-b,MIG-c,MIG-d,MIG-e,MIG-f,MIG-g nodes=--device=/dev/nvidia-caps/nvidia-cap
	expect_shares <<-EOF
		64|7/56 of the 512G allowed|--host-memory 1024G docker run --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=$slices i
		64|7/56|--host-memory 1024G docker run $(echo --device=nvidia.com/gpu=0:{0..6}) i
		9.1|1/56|--host-memory 1024G docker run --gpus device=MIG-a i
		18.3|2/56|--host-memory 1024G docker run --gpus '"device=0:0,0:1"' i
		9.1|1/56|--host-memory 1024G docker run -v /dev/null:/var/run/nvidia-container-devices/MIG-a i
		9.1|1/56|--host-memory 1024G docker run --device /dev/nvidia0 ${nodes}66 ${nodes}67 i
		64|1 of the host's 8 GPUs|--host-memory 1024G docker run --device /dev/nvidia0 ${nodes}1 ${nodes}2 i
		73.1|8/56|--host-memory 1024G docker run --gpus '"device=0:0,1"' i
		36.6|1/7|--host-gpus 1 docker run --gpus device=MIG-a i
		8|1 GPU x 8G|docker run --gpus device=MIG-a i
	EOF
}

@test "a slice's part follows from how the host has divided its GPUs" {
	unshare --user --map-root-user --mount test -d /proc/driver || missing 'user namespaces, and /proc/driver'
	mkdir -p driver/nvidia/{gpus/{a,b},capabilities/{gpu0/mig/gi{1,2}/ci0,gpu1/mig}}
	touch driver/nvidia/gpus/{a,b}/information
	run -0 unshare --user --map-root-user --mount sh -c 'mount --bind driver /proc/driver &&
		shmrun plan --json --policy policy.conf --host-memory 512G docker run --gpus device=MIG-a image'
	holds "$output" ".shm.size_bytes == 64 * $GIB"
}

@test "the need and the caps are in the host's pages" {
	local job=(--workers 16 --batch-bytes 4M --tensors-per-batch 1024)
	holds "$(plan --host-page-size 4K "${job[@]}")" ".shm.need_bytes == 68 * 4 * $MIB + 148 * 4096"
	holds "$(plan --host-page-size 64KiB "${job[@]}")" ".shm.need_bytes == 68 * 64 * $MIB + 148 * 65536"
	equal "$(plan "${job[@]}")" "$(plan --host-page-size "$(getconf PAGESIZE)" "${job[@]}")"
	holds "$(plan --host-page-size 64K docker run -m 1001m image)" ".shm.size_bytes == (1001 * $MIB * 0.9 / 65536 | floor) * 65536"
	run -125 plan --host-page-size 5K
	contains "$output" 'is not 4K'
}

@test "a stated need or size above the cap is warned of before the job starts" {
	run -0 wrap docker run -m 8g image vllm serve m --kv-offloading-size 64
	contains "$output" 'but the job needs about 64.4G'
	holds "$(plan --shm 64G docker run -m 8g image)" '.warnings[0] | test("capped at 7.2G.*64G that was asked for")'
}

@test "NCCL's pools are in the need, and no mask or global batch makes a false one" {
	two=$(plan --gpus 2 --workers 0 | jq .shm.need_bytes)
	equal "$two" $((2 * (16 * 9637888 + 34210176)))
	megatron=(torchrun --nproc-per-node 8 pretrain_gpt.py --micro-batch-size 1 --seq-length 131072)
	(($(need "${megatron[@]}") > 2000 && $(need "${megatron[@]}" --no-create-attention-mask-in-dataloader) < 5))
	for program in 'python3 -m verl.trainer.main_ppo' 'bash run_grpo.sh' 'python train.py'; do
		read -ra words <<<"$program"
		holds "$(plan docker run --gpus 8 -m 64g image "${words[@]}" data.train_batch_size=1024)" \
			".shm.need_bytes < 8 * $GIB and .warnings == []"
	done
}

@test "an image or a variable that marks an ML job is evidence, but not for a database or a proxy" {
	while IFS='|' read -r action image variable command; do
		bundle cri-containerd16-pod ".annotations[\"io.kubernetes.cri.image-name\"] = \"$image\" |
			.process.env += [\"$variable\"] | .process.args = [\"$command\"] | del(.linux.resources.memory)"
		equal "$image $variable $(plan --bundle . | jq -r .shm.action)" "$image $variable $action"
	done <<-'EOF'
		set|pytorch:2.2.0|A=1|bash
		set|kubeflownotebookswg/jupyter-pytorch-full:v1.8|A=1|/init
		set|example.org/team/base:cuda12-torch2.4|A=1|bash
		set|site/solver|K_MPI_JOB_ROLE=worker|sshd
		set|site/job|TF_CONFIG={}|python
		set|site/job|A=1|jupyter-lab
		set|site/job|CUDA_VERSION=12.4|python
		set|site/job|ROCM_PATH=/opt/rocm|python
		set|site/job|A=1|run-modin-on-100m-rows
		set|oneflow-test|A=1|bash
		skip|site/job|NVIDIA_VISIBLE_DEVICES=all|python
		skip|site/db|CUDA_VERSION=12.4|postgres
		skip|kubeflow/mysql:8|A=1|mysqld
		skip|istio/proxyv2|K_MPI_JOB_ROLE=worker|envoy
		skip|site/db|MASTER_ADDR=db-0|postgres
		skip|site/shop|JUPYTER_SERVICE_HOST=10.0.0.1|node
		skip|ml.example.org/ajax-html|A=1|node
	EOF
}

@test "a privileged container's GPU nodes are a sign of a job if a CDI hook shows that it asked for them" {
	nodes='.linux.devices += [range(4) | {path: "/dev/nvidia\(.)"}] | .process.env += ["NVIDIA_VISIBLE_DEVICES=void"]'
	bundle docker20-privileged "$nodes"
	holds "$(plan --bundle .)" '.shm_only and .nofile.action == "skip"'
	bundle docker20-privileged "$nodes | .hooks.createContainer = [{path: \"/usr/bin/nvidia-cdi-hook\"}]"
	holds "$(plan --bundle .)" '.inputs.gpus.value == 4 and (.shm_only | not)'
}

@test "memlock rises for RDMA devices as far as it may, with a warning if that is little" {
	printf '[containers]\ndefault_ulimits = ["memlock=65536:2147483648"]\n' >containers.conf
	holds "$(plan podman run image)" '.memlock.action == "keep" and .memlock.soft == 65536'
	for flag in --device=/dev/infiniband --device=/dev/infiniband/uverbs0 -v=/dev/infiniband:/dev/infiniband; do
		holds "$(plan podman run "$flag" image)" ".memlock.soft >= 2 * $GIB and .warnings == [] and
			any(.argv[]; test(\"ulimit=memlock\"))"
	done
	holds "$(plan podman run -v=/data:/dev/infiniband image)" '.memlock.action == "keep"'
	holds "$(plan podman run --device=/dev/infiniband --ulimit memlock=65536 image)" \
		'.memlock.action == "keep" and (.warnings[0] | test("memlock is 64K.*RDMA"))'
	holds "$(plan docker -H tcp://far run --device=/dev/infiniband image)" '.warnings[0] | test("--ulimit memlock=-1")'
	policy '[defaults]' 'memlock = keep'
	holds "$(plan podman run --device=/dev/infiniband image)" '.memlock.action == "keep" and .warnings == []'
}

@test "when a cap cuts, the advice is the largest count that fits" {
	policy '[defaults]' 'memory_share = 50%'
	job=(--loaders 1 --batch-bytes 300M docker run -m 8g image)
	run -0 plan --workers 16 "${job[@]}"
	holds "$output" ".shm.size_bytes == 4 * $GIB and (.warnings[0] | test(\"5 workers would fit\"))"
	holds "$(plan --workers 5 "${job[@]}")" '.warnings == []'
	holds "$(plan --workers 6 "${job[@]}")" '.warnings != []'
}

@test "absurd hints stay within the caps" {
	holds "$(plan --ranks 1000000000 --workers 1000000000 --batch-bytes 1P)" ".shm.size_bytes == 256 * $GIB"
}

@test "the wrapper prints the sysctl when the estimate calls for it" {
	holds "$(plan --keep 10000000 --tensors-per-batch 100)" 'any(.warnings[]; test("sysctl -w vm.max_map_count="))'
}

@test "the profiles bound every measured peak" {
	require python3
	run -0 python3 "$TESTS/bench/accuracy.py"
	holds "$output" 'all(.[]; .unbounded == []) and .pytorch.rows > 40 and .pytorch.median_shm_ratio <= 1.3'
	readme_says "bounded all $(jq .pytorch.rows <<<"$output") ordinary PyTorch runs"
	readme_says "median of $(jq .pytorch.median_shm_ratio <<<"$output") times the peak"
}

@test "every saved config is classed as owners.tsv says" {
	read_rows oci-configs/owners.tsv 1
	for row in "${ROWS[@]}"; do
		read -r name owner <<<"$row"
		bundle "$name"
		run -0 plan --shm 2G --bundle .
		equal "$name $(jq -r .shm.owner <<<"$output")" "$name $owner"
		holds "$output" "(.shm.action == \"skip\") == (\"$owner\" != \"engine\")"
		holds "$(plan --bundle .)" '.shm.size_bytes < 2e9 and .nofile.action == "skip" and .inputs.gpus.value == 0'
	done
}

@test "CRI-O's size annotation is respected where CRI-O allowed it" {
	bundle crio135-pod-shmsize-allowed '.process.args = ["torchrun", "x.py"]'
	holds "$(plan --bundle .)" ".shm.action == \"keep\" and .shm.size_bytes == 128 * $MIB"
	bundle crio135-pod-shmsize-not-allowed '.process.args = ["torchrun", "x.py"]'
	holds "$(plan --bundle .)" '.shm.action == "set"'
}

@test "a pod is sized by its containers, not by its sandbox or through a path to another pod" {
	bundle cri-containerd16-pod-emptydir-sandbox '.annotations["shmrun/shm"] = "2G"'
	holds "$(plan --bundle .)" '.shm.action == "keep"'
	bundle cri-containerd16-pod '.annotations["io.kubernetes.cri.sandbox-id"] = "other"'
	holds "$(plan --shm 2G --bundle .)" '.shm.action == "skip"'
}

@test "a config past the limits is refused" {
	head -c 9000000 /dev/zero | tr '\0' ' ' >config.json
	run -125 plan --bundle .
	contains "$output" 'larger than 8M'
	printf '[%.0s' {1..100} >config.json
	run -125 plan --bundle .
	contains "$output" 64
}
