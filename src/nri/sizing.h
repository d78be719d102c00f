/* The plugin's jobs. Each runs in a worker, with a struct sizing as its context. */
#pragma once

#include "nri/peer.h"
#include "oci/worker.h"

#define DECISION_VARIABLE "SHMRUN_DECISION"

/* NRI's numbers for the events that the plugin subscribes to. */
enum event_number {
	EVENT_IN_REQUEST = 0, /* a StateChange, which names its own */
	EVENT_CREATE = 4,
	EVENT_START = 6,
	EVENT_POST_UPDATE = 9,
	EVENT_STOP = 10
};

struct sizing {
	const struct peer *peer;
	const struct policy *policy;
	ProtobufCBinaryData request; /* as the engine sent it */
	const Nri__Sync *sync;       /* if the request is one of its containers */
	enum event_number event;
};

/* For CreateContainer: grows the pod's shm, answers with the rlimits, and logs what took effect. */
worker_job sizing_new_container;

/*
 * For the other events. At a start the image can be read, after an update the memory limit may
 * have changed, and a container that has stopped no longer counts for its pod.
 */
worker_job sizing_changed_container;

/* For the whole of Synchronize: grows the running pods, with a worker for each container. */
worker_job sizing_catch_up;
