#include "report/api.h"

#include <string.h>

#include "sys/file.h"
#include "util/text.h"

enum {
	CALL_SECONDS = 10,
	IDLE_CONNECTIONS_MOST = 2,
	TOKEN_MAX_BYTES = 64 << 10,
	BODY_MAX_BYTES = 64 << 10
};

struct call {
	answer_handler *handle;
	void *context;
	struct curl_slist *headers;
	FILE *received;
	char complaint[CURL_ERROR_SIZE], text[BODY_MAX_BYTES];
};

int api_open(struct api *api, struct error *err)
{
	const char *host = getenv("KUBERNETES_SERVICE_HOST"),
		   *port = getenv("KUBERNETES_SERVICE_PORT");

	if (!host || !port)
		return error_set(
			err, 0, "KUBERNETES_SERVICE_HOST and _PORT are not set; run this in a pod");
	api->server = text_new(strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port);
	curl_global_init(CURL_GLOBAL_DEFAULT);
	api->calls = must(curl_multi_init());
	curl_multi_setopt(api->calls, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS_MOST);
	return 0;
}

/* Only the cluster's own authority is trusted, and the token goes through no proxy. */
static void set_trust(CURL *curl, const char *token)
{
	curl_easy_setopt(curl, CURLOPT_CAINFO, API_ACCOUNT_DIRECTORY "/ca.crt");
	curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
#if LIBCURL_VERSION_NUM >= 0x075700
	/* From 7.87 on, libcurl would miss a rotation of that file for a day. */
	curl_easy_setopt(curl, CURLOPT_CA_CACHE_TIMEOUT, 0L);
#endif
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_HTTPAUTH, (long)CURLAUTH_BEARER);
	curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
}

void api_call(struct api *api, const char *method, const char *path, const char *body,
              answer_handler *handle, void *context)
{
	struct answer unsent = { 0 };
	/* The kubelet replaces the token before it expires. */
	cleanup_free char *token =
		file_read(API_ACCOUNT_DIRECTORY "/token", TOKEN_MAX_BYTES, NULL, &unsent.why);
	cleanup_free char *url = text_new("%s%s", api->server, path);

	if (!token) {
		handle(&unsent, context);
		return;
	}

	struct call *call = must(calloc(1, sizeof(*call)));
	CURL *curl = must(curl_easy_init());

	call->handle = handle;
	call->context = context;
	call->received = must(fmemopen(call->text, sizeof(call->text), "w"));
	call->headers = must(curl_slist_append(
		NULL, text_equal(method, "PATCH") ? "Content-Type: application/merge-patch+json"
						  : "Content-Type: application/json"));
	set_trust(curl, text_trim(token));
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "shmrun-report/" VERSION);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)CALL_SECONDS);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, call->headers);
	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, call->received);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, call->complaint);
	curl_easy_setopt(curl, CURLOPT_PRIVATE, call);
	if (body)
		curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, body);
	curl_multi_add_handle(api->calls, curl);
}

static struct answer read_answer(CURL *curl, CURLcode result, const struct call *call)
{
	struct answer answer = { 0 };
	curl_off_t wait = 0;

	fflush(call->received);
	if (result != CURLE_OK) {
		error_set(&answer.why, 0, "%s",
		          *call->complaint ? call->complaint : curl_easy_strerror(result));
		return answer;
	}

	long length = ftell(call->received);

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer.status);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &wait);
	answer.retry_after = (long)wait;
	answer.body = length > 0 ? json_parse(call->text, (size_t)length, &answer.why) : NULL;
	error_set(&answer.why, 0, "status %ld: %s", answer.status,
	          json_text_at(answer.body, "message"));
	return answer;
}

static void finish(struct api *api, CURL *curl, CURLcode result)
{
	cleanup_free struct call *call = NULL;

	curl_easy_getinfo(curl, CURLINFO_PRIVATE, (char **)&call);

	struct answer answer = read_answer(curl, result, call);

	curl_multi_remove_handle(api->calls, curl);
	curl_easy_cleanup(curl);
	curl_slist_free_all(call->headers);
	fclose(call->received);
	call->handle(&answer, call->context);
	json_free(answer.body);
}

void api_tend(struct api *api, double seconds)
{
	int count;

	curl_multi_poll(api->calls, NULL, 0, (int)(seconds * 1000 + 0.999), NULL);
	curl_multi_perform(api->calls, &count);
	for (const CURLMsg *ended; (ended = curl_multi_info_read(api->calls, &count));)
		finish(api, ended->easy_handle, ended->data.result);
}
