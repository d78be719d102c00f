/* The plugin's jobs. Each runs in a worker, with a struct sizing as its context. */
#pragma once

#include "nri/peer.h"
#include "oci/worker.h"

#define DECISION_VARIABLE "SHMRUN_DECISION"

struct sizing {
	const struct peer *peer;
	const struct policy *policy;
	ProtobufCBinaryData request; /* as the engine sent it */
	const Nri__Sync *sync;       /* if the request is one of its containers */
	bool is_state_change;
};

/* For CreateContainer: grows the pod's shm, answers with the rlimits, and logs what took effect. */
worker_job sizing_new_container;

/* For PostUpdateContainer: grows the pod's shm if the memory limit has grown. */
worker_job sizing_updated_container;

/* For the whole of Synchronize: grows the running pods, with a worker for each container. */
worker_job sizing_catch_up;
