apiVersion: v2
name: shmrun
description: Sizes /dev/shm, nofile and vm.max_map_count for machine-learning pods
type: application
version: 0.3.0
appVersion: 0.3.0
# For securityContext.appArmorProfile.
kubeVersion: ">=1.30.0-0"
