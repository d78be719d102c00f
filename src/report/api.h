/* Calls the cluster's API server, as a pod's service account. No call waits for another. */
#pragma once

#include <curl/curl.h>

#include "util/json.h"

#define API_ACCOUNT_DIRECTORY "/var/run/secrets/kubernetes.io/serviceaccount"

struct api {
	CURLM *calls;
	char *server;
};

struct answer {
	long status;       /* HTTP's, or 0 if none came */
	long retry_after;  /* seconds, or 0 */
	struct json *body; /* or NULL */
	struct error why;  /* unless the status is a success */
};

/* The answer lasts only for the call. */
typedef void answer_handler(const struct answer *answer, void *context);

/* Finds the server in the variables that every pod has. */
int api_open(struct api *api, struct error *err);

/* method is GET, POST or PATCH; body is JSON, or NULL. handle is called once, perhaps at once. */
void api_call(struct api *api, const char *method, const char *path, const char *body,
              answer_handler *handle, void *context);

/* Waits for the server, for that long at most, and hands out the answers that have come. */
void api_tend(struct api *api, double seconds);
