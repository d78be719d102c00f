# Beside this file are the bytes that Compose 2.29 and 5.5 sent to Docker for "create", what
# Compose 5.5 printed for "config --format json", and the Config of the image.
name: lab
x-base: &base {image: localhost/job, network_mode: none}
services:
  inherits: {<<: *base}
  train:
    <<: *base
    command: [job.py, --num-workers, "3"]
    environment: {SHMRUN_RANKS: "2"}
    mem_limit: 4g
    privileged: true
    ulimits: {memlock: -1, nofile: {soft: 512, hard: 600}}
    deploy: {resources: {reservations: {devices: [{device_ids: ["0", "3"], capabilities: [gpu]}]}}}
  every:
    <<: *base
    entrypoint: [sleep]
    shm_size: 70m
    deploy: {resources: {reservations: {devices: [{count: all, capabilities: [gpu]}]}}}
  nodes: {<<: *base, devices: ["/dev/nvidia0:/dev/nvidia0", /dev/infiniband], ipc: host}
  bound: {<<: *base, volumes: ["/dev/shm:/dev/shm"]}
  mounted: {<<: *base, volumes: [{type: tmpfs, target: /dev/shm}]}
  listed: {<<: *base, tmpfs: ["/dev/shm:size=1g"]}
  annotated: {<<: *base, annotations: {shmrun/shm: 3G}, sysctls: {kernel.msgmax: 9000}}
