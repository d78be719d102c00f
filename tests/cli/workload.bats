#!/usr/bin/env bats
# What shmrun reads from the commands that people type.

load ../lib/cli

# Each line of stdin is "EXPECTED | WORDS OF DOCKER RUN", where the jq filter prints EXPECTED.
expect_each() {
	local expected words
	while IFS='|' read -r expected words; do
		equal "$(eval "plan ${2-docker} run $words" | jq -r "$1") |$words" "$expected|$words"
	done
}

STATED='[.inputs | .ranks, .workers, .batch_size | if .source == "assumed" then "-" else .value end]
	+ [.inputs.profile.value] | join(" ")'

@test "launchers give the ranks in this container" {
	expect_each "$STATED" <<-'EOF'
		4 - - pytorch | i torchrun --standalone --nproc-per-node 4 x.py --nproc-per-node 9
		2 - - pytorch | --gpus 2 i python -u -m torch.distributed.run --nproc_per_node=gpu x.py
		3 - - pytorch | -e PET_NPROC_PER_NODE=3 i torchrun x.py
		8 - - pytorch | i accelerate launch --multi_gpu --num_processes 16 --num-machines 2 x.py
		3 - - pytorch | i accelerate launch --gpu_ids 0,1,5 x.py
		4 - - pytorch | i deepspeed --num_gpus=4 x.py
		2 - - pytorch | i deepspeed --include localhost:2,3@other:0 x.py
		6 - - pytorch | i mpirun --mca btl ^openib -np 6 --allow-run-as-root ./bench -n 1000
		4 - - pytorch | i mpiexec -n 16 -ppn 4 python x.py
		1 - - paddle | i python -m paddle.distributed.launch --gpus 7 x.py
		4 - - pytorch | i fabric run --devices 4 x.py
		8 - 2 pytorch | i bash tools/dist_train.sh c.py 8 --cfg-options train_dataloader.batch_size=2 val_dataloader.batch_size=1
	EOF
}

@test "trainers give workers, and the batch of one rank" {
	expect_each "$STATED" <<-'EOF'
		8 4 2 megatron | i torchrun --nproc_per_node 8 pretrain_gpt.py --micro-batch-size 2 --global-batch-size 512 --num-workers 4
		- 6 24 pytorch | i python run_clm.py --per_device_train_batch_size 24 --per_device_eval_batch_size 99 --dataloader_num_workers 6
		2 4 32 ultralytics | i yolo detect train batch=64 device=0,1 workers=4
		- - - ultralytics | i yolo train batch=0.7
		- 8 256 pytorch | i python train.py /data -b 256 -j8
		- 8 256 pytorch | i python main.py -b 256 -j 8
		2 3 16 pytorch | i python main.py fit --trainer.devices '[0, 1]' --data.num_workers=3 --data.batch_size 16
		- 12 64 pytorch | i python app.py ++data.loader.num_workers=12 batch_size=32,64 '~model.batch_size=999'
		- 0 - pytorch | i python x.py --num_workers 0
	EOF
}

@test "model servers give their parallel ranks" {
	expect_each "$STATED" <<-'EOF'
		8 - - vllm | i vllm serve m -tp 2 -pp 2 -dp=2
		8 - - vllm | --gpus 8 i vllm serve m --tensor-parallel-size 8 --pipeline-parallel-size 2
		2 - - vllm | i org/model -tp 2
		4 - - vllm | i --model m --tensor_parallel_size 4
		8 - - sglang | i python3 -m sglang.launch_server --tp 16 --dp 16 --enable-dp-attention --nnodes 2
		2 - - vllm | -e NUM_SHARD=2 i text-generation-launcher
		8 - - vllm | i vllm serve m -tp 2 -pcp 4 -dcp 2
		4 - - vllm | i org/model --prefill-context-parallel-size 4
		4 - - vllm | i vllm serve m -tp 2 -dp 16 --data-parallel-size-local 2
		2 - - vllm | i vllm serve m -tp 2 -dp 16 --data-parallel-rank 0
		8 - - vllm | i vllm serve m -tp 16 -dp 2 -dpl 1 -n 4
		1 - - vllm | i vllm serve m -tp 8 -dp 4 -dpl 0
		4 - - pytorch | i python train.py --tp 4 -n 100
		- - - trtllm | i trtllm-serve m
		8 - - trtllm | i trtllm-serve serve m --tp_size 2 --pp_size 2 --cp_size 2 --ep_size 2
		4 - - trtllm | i mpirun -n 4 trtllm-llmapi-launch trtllm-serve m --tp_size 4
		- - - trtllm | nvcr.io/nvidia/tensorrt-llm/release:1.0 bash
		- - - triton | i tritonserver --model-repository /m
		- - - ray | i ray start --head
	EOF
}

@test "commands are found behind shells, env, entry points and redirections" {
	expect_each "$STATED" <<-'EOF'
		2 4 - pytorch | i bash -euo pipefail -c 'cd /x && A=1 torchrun --nproc_per_node 2 x.py --workers 4 2>&1 >log'
		2 - - pytorch | i sh -c $'# torchrun --nproc_per_node 9\ntorchrun \\\n --nproc_per_node "2" x.py'
		- 3 - pytorch | i env A=1 timeout 5h conda run -n train python train.py --workers 3
		4 - - pytorch | --entrypoint torchrun i --nproc_per_node 4 x.py
		4 - - pytorch | --entrypoint '["sh", "-c"]' i 'exec torchrun --nproc_per_node 4 x.py'
		4 - - pytorch | i -c "bash -lc 'torchrun --nproc_per_node 4 x.py'"
		- - 64 pytorch | i sh -c 'python train.py --batch-size 64; python test.py --batch-size 8'
	EOF
}

@test "programs that only look like trainers are not read" {
	expect_each "$STATED" <<-'EOF'
		- - - pytorch | i gunicorn --workers 4 -b 8000 app:app
		- - - pytorch | i python -m uvicorn main:app --workers 4
		- - - pytorch | i restore -j 4 -b 100
		- - - pytorch | i python server.py --workers 4
		- - - pytorch | i sh -c 'make -j 8 && pip install vllm; echo torchrun --nproc_per_node 4'
		- - - pytorch | i python -c 'print(1)' --batch-size 3
		- - - pytorch | i sh -c 'python train.py --batch-size $B --num-workers "$(nproc)"'
	EOF
}

@test "nothing in a command is executed" {
	# shellcheck disable=SC2016
	plan docker run image sh -c 'python train.py -b $(touch ran) `touch ran` >ran'
	[[ ! -e ran ]]
}

@test "GPUs are counted in each spelling" {
	expect_each '.inputs.gpus.value' <<-'EOF'
		8 | --gpus all i
		2 | --gpus 2 i
		1 | --gpus capabilities=compute i
		3 | --gpus 'count=3,"capabilities=compute,utility"' i
		2 | --gpus '"device=0,5",driver=nvidia' i
		2 | --gpus device=0 --gpus device=1 i
		2 | --gpus all -e CUDA_VISIBLE_DEVICES=0,1,-1,3 i
		0 | --gpus all -e CUDA_VISIBLE_DEVICES= i
		3 | --gpus all i sh -c 'export CUDA_VISIBLE_DEVICES=0,1,2; python x.py'
		8 | --gpus all i sh -c 'CUDA_VISIBLE_DEVICES=0 python a.py & CUDA_VISIBLE_DEVICES=1 python b.py'
		8 | --gpus 8 i sh -c 'CUDA_VISIBLE_DEVICES=0 python prep.py && python train.py'
		8 | --gpus 8 i sh -c './train; export CUDA_VISIBLE_DEVICES=0; python test.py'
		8 | --gpus 8 i sh -c 'env CUDA_VISIBLE_DEVICES=0 python prep.py; ./train'
		2 | --gpus 8 i sh -c 'cd /x && CUDA_VISIBLE_DEVICES=0,1 sh -c "python a.py; python b.py"'
		8 | -e NVIDIA_VISIBLE_DEVICES=nvidia.com/gpu=all i
		2 | --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=nvidia.com/gpu=0,nvidia.com/gpu=3 i
		2 | --device /dev/davinci0 --device /dev/davinci1 --device /dev/davinci_manager i
		4 | --runtime ascend -e ASCEND_VISIBLE_DEVICES=0-2,5 i
		0 | -e NVIDIA_VISIBLE_DEVICES=all i
		0 | -e CUDA_VISIBLE_DEVICES=0,1 --privileged i
		0 | --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=none i
		2 | --runtime nvidia -e NVIDIA_VISIBLE_DEVICES=MIG-a,MIG-b i
		8 | --device nvidia.com/gpu=all -e NVIDIA_VISIBLE_DEVICES=void i
		2 | --device nvidia.com/gpu=0:1 --device nvidia.com/gpu=0:2 i
		2 | -v /dev/null:/var/run/nvidia-container-devices/GPU-a -v /dev/null:/var/run/nvidia-container-devices/GPU-b -v /dev/null:/var/run/nvidia-container-devices/imex/0 i
		1 | --device amd.com/gpu=0 i
		1 | --device /dev/kfd --device /dev/dri -e HIP_VISIBLE_DEVICES=3 i
		1 | --device /dev/dri/renderD128 i
		1 | --device /dev/nvidia0 --device /dev/dri/renderD128 i
		2 | --device /dev/accel/accel0 --device /dev/accel/accel_controlD0 --device /dev/accel/accel1 i
		8 | --runtime habana -e HABANA_VISIBLE_DEVICES=all i
		2 | --device /dev/neuron0 --device /dev/neuron1 i
		8 | --device /dev/dxg i
	EOF
	expect_each '.inputs.gpus.value' podman <<-'EOF'
		1 | --gpus 2 i
		2 | --gpus 0,3 i
		8 | --gpus all i
	EOF
}
