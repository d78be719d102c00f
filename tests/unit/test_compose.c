#include <sys/param.h>

#include "compose/create.h"
#include "compose/redirect.h"
#include "compose/requests.h"
#include "compose/service.h"
#include "plans.h"

#define RECORDED TEST_DATA "/compose/"
#define CREATE "POST /v1.44/containers/create?name=a HTTP/1.1\r\n"
#define SMALL_CREATE CREATE "content-length: 2\r\nA: b\r\n\r\n{}"
#define EDITED_CREATE CREATE "content-length: 12\r\nA: b\r\n\r\n{\"edited\":1}"

static const char *const recordings[] = { RECORDED "requests-2.http", RECORDED "requests-5.http" };

static struct json *parse(const char *text)
{
	return must(json_parse(text, strlen(text), DROP_ERROR));
}

/* words must outlast the call. */
static struct compose_call call_of(const char *line, struct strv *words)
{
	strv_split(words, line, " ");

	cleanup_command struct command outer = command_parse(&engines[ENGINE_DOCKER], words->items);

	ck_assert_int_eq(outer.kind, COMMAND_COMPOSE);
	return compose_call_parse(&outer);
}

START_TEST(a_call_names_its_verb_and_its_services)
{
	static const struct {
		const char *line, *verb, *services;
		bool creates;
	} calls[] = {
		{ "docker compose -f up -p run up -d --timeout 3 web db", "up", "web db", true },
		{ "docker-compose scale web=3", "scale", "web", true },
		{ "docker compose run --rm -e A=b train python up", "run", "train", true },
		{ "docker compose --new-switch --new-value x up web", "up", "web", true },
		{ "docker compose --new-switch exec up", "exec", "", false },
		{ "docker compose up --help", "up", "", false },
		{ "docker compose logs web", "logs", "", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		cleanup_strv struct strv words = { 0 };
		cleanup_compose_call struct compose_call call = call_of(calls[i].line, &words);
		cleanup_command struct command outer = command_parse(engines, words.items);
		cleanup_free char *services = strv_join(&call.services, " ");

		ck_assert_str_eq(words.items[call.verb_at], calls[i].verb);
		ck_assert_str_eq(services, calls[i].services);
		ck_assert_int_eq(compose_creates_containers(&outer), calls[i].creates);
	}
}
END_TEST

/* What came out of the framing. */
struct passage {
	FILE *out;
	char *sent;
	size_t length, most_held;
	struct strv bodies, warnings;
	const char *replacement; /* for each create's body, or NULL */
};

#define cleanup_passage __attribute__((cleanup(passage_free)))

static void passage_free(struct passage *passage)
{
	free(passage->sent);
	strv_free(&passage->bodies);
	strv_free(&passage->warnings);
}

static void note_bytes(void *passage, const char *bytes, size_t length)
{
	fwrite(bytes, 1, length, ((struct passage *)passage)->out);
}

static char *note_body(void *context, const char *body, size_t length)
{
	struct passage *passage = context;

	strv_take(&passage->bodies, xstrndup(body, length));
	return passage->replacement ? xstrdup(passage->replacement) : NULL;
}

static void note_warning(void *passage, const char *why)
{
	strv_add(&((struct passage *)passage)->warnings, why);
}

static struct passage pass(const char *text, size_t piece, const char *replacement)
{
	struct passage passage = { .replacement = replacement };
	struct requests requests = { .sink = { note_bytes, note_body, note_warning, &passage } };

	passage.out = must(open_memstream(&passage.sent, &passage.length));
	for (size_t at = 0, length = strlen(text); at < length; at += piece) {
		requests_read(&requests, text + at, MIN(piece, length - at));
		passage.most_held = MAX(passage.most_held, requests.held_length);
	}
	requests_flush(&requests);
	fclose(passage.out);
	return passage;
}

START_TEST(only_a_create_is_edited_however_the_bytes_arrive)
{
	/* What comes before a create, and whether that is still found. */
	static const struct {
		const char *text;
		bool edited;
		size_t warnings;
	} cases[] = {
		{ "", true, 0 },
		{ "HEAD /_ping HTTP/1.1\r\nHost: a\r\n\r\n", true, 0 },
		{ "POST /v1.44/networks/create HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}", true, 0 },
		{ "POST /v1/a/containers/create HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}", true, 0 },
		{ "PUT /a HTTP/1.1\r\nContent-Length: 76\r\n\r\n" SMALL_CREATE, true, 0 },
		{ "POST /build HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n4C;a=b\r\n" SMALL_CREATE
		  "\r\n0\r\nTrailer: c\r\n\r\n",
		  true, 0 },
		{ CREATE "Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n", true, 1 },
		{ CREATE "Expect: 100-continue\r\nContent-Length: 2\r\n\r\n{}", true, 1 },
		{ "POST /containers/a/attach HTTP/1.1\r\nUpgrade: tcp\r\n\r\n", false, 0 },
		{ "PRI * HTTP/2.0\r\n\r\n", false, 0 },
		{ "nonsense\r\n\r\n", false, 1 },
		{ "PUT /a HTTP/1.1\r\nContent-Length: -1\r\n\r\n", false, 1 },
		{ "PUT /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nxyz\r\n", false, 1 },
	};

	ck_assert_uint_eq(strlen(SMALL_CREATE), 76);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		for (size_t piece = 1; piece < 1000; piece *= 3) {
			cleanup_free char *text =
				text_new("%s" SMALL_CREATE "GET /cut", cases[i].text);
			cleanup_free char *expected =
				text_new("%s%sGET /cut", cases[i].text,
			                 cases[i].edited ? EDITED_CREATE : SMALL_CREATE);
			cleanup_passage struct passage passage =
				pass(text, piece, "{\"edited\":1}");

			ck_assert_str_eq(passage.sent, expected);
			ck_assert_uint_eq(passage.warnings.count, cases[i].warnings);
		}
}
END_TEST

START_TEST(what_is_past_a_limit_passes_on_and_is_not_held)
{
	int size = CREATE_BODY_MOST + 1;
	cleanup_free char *body =
		text_new(CREATE "Content-Length: %d\r\n\r\n%*s", size, size, "{}");
	cleanup_free char *head = text_new(CREATE "A: %*s\r\n\r\n", size, "b");
	cleanup_passage struct passage large_body = pass(body, 4096, "{}");
	cleanup_passage struct passage large_head = pass(head, 4096, "{}");

	ck_assert(text_equal(large_body.sent, body) && text_equal(large_head.sent, head));
	ck_assert_uint_eq(large_body.most_held, 0);
	ck_assert_uint_le(large_head.most_held, REQUEST_HEAD_MOST);
	assert_contains(large_body.warnings.items[0], "1 MiB");
	assert_contains(large_head.warnings.items[0], "256 KiB");
}
END_TEST

/* Returns the body with which a real Compose created this service. The caller frees it. */
static struct json *recorded_body(const char *recording, const char *service)
{
	cleanup_free char *text = must(file_read(recording, MIB, NULL, DROP_ERROR));
	cleanup_passage struct passage passage = pass(text, 1000, NULL);

	ck_assert(text_equal(passage.sent, text) && !passage.warnings.count);
	strv_foreach(item, &passage.bodies) {
		cleanup_json struct json *body = parse(item);

		if (text_equal(create_service(body), service))
			return take_pointer(body);
	}
	ck_abort_msg("no create for %s", service);
	return NULL;
}

static struct request request_of_body(const struct json *body)
{
	cleanup_json struct json *image = must(file_read_json(RECORDED "image.json", DROP_ERROR));
	struct request request = usual_request();

	ck_assert_int_eq(create_read(body, image, &(struct defaults){ 0 }, &request, DROP_ERROR),
	                 0);
	request.wrapped = true;
	return request;
}

static struct request created(const char *recording, const char *service)
{
	cleanup_json struct json *body = recorded_body(recording, service);

	return request_of_body(body);
}

static struct request previewed(const char *line, const char *service)
{
	cleanup_json struct json *image = must(file_read_json(RECORDED "image.json", DROP_ERROR));
	cleanup_json struct json *project =
		must(file_read_json(RECORDED "config.json", DROP_ERROR));
	cleanup_strv struct strv words = { 0 };
	cleanup_compose_call struct compose_call call = call_of(line, &words);
	struct request request = usual_request();

	ck_assert_int_eq(service_read(json_get(json_get(project, "services"), service), image,
	                              &call, &(struct defaults){ 0 }, &request, DROP_ERROR),
	                 0);
	return request;
}

/* With no recording, the service is read as plan reads it. */
static struct request service_of(const char *recording, const char *service)
{
	return recording ? created(recording, service) : previewed("docker compose up", service);
}

static void check_services(const char *recording)
{
	struct request request = service_of(recording, "train");

	ck_assert_uint_eq(request.hints.of[HINT_GPUS].value, 2);
	ck_assert_uint_eq(request.hints.of[HINT_RANKS].value, 2);
	ck_assert_uint_eq(request.hints.of[HINT_PREFETCH].value, 5);
	ck_assert_uint_eq(request.hints.of[HINT_WORKERS].value, 3);
	ck_assert_uint_eq(request.memory_limit, 4 * GIB);
	ck_assert_uint_eq(request.limits[LIMIT_NOFILE].soft, 512);
	ck_assert_uint_eq(request.limits[LIMIT_MEMLOCK].soft, UNLIMITED);
	ck_assert(request.privileged && request.limits[LIMIT_NOFILE].chosen && !request.shm.chosen);
	request = service_of(recording, "inherits");
	ck_assert_uint_eq(request.hints.of[HINT_RANKS].value, 8);
	ck_assert_uint_eq(request.hints.of[HINT_WORKERS].value, 6);
	request = service_of(recording, "every");
	ck_assert_str_eq(request.hints.of[HINT_GPUS].source, "--gpus all");
	ck_assert_int_eq(request.hints.of[HINT_WORKERS].origin, ORIGIN_ASSUMED);
	ck_assert(request.shm.chosen && request.shm.size == 70 * MIB);
	request = service_of(recording, "nodes");
	ck_assert_uint_eq(request.hints.of[HINT_GPUS].value, 1);
	ck_assert(request.rdma && request.shm.owner == OWNER_HOST);
	request = service_of(recording, "annotated");
	ck_assert_uint_eq(request.hints.of[HINT_SHM].value, 3 * GIB);
	ck_assert_ptr_nonnull(request.host_ipc_obstacle);
	ck_assert_int_eq(service_of(recording, "bound").shm.owner, OWNER_HOST);
	ck_assert_int_eq(service_of(recording, "mounted").shm.owner, OWNER_USER);
	ck_assert_int_eq(service_of(recording, "listed").shm.owner, OWNER_USER);
}

START_TEST(a_create_and_a_plan_read_a_service_alike)
{
	for (size_t i = 0; i < ARRAY_SIZE(recordings); i++)
		check_services(recordings[i]);
	check_services(NULL);

	struct request request = previewed(
		"docker compose run -e SHMRUN_RANKS=4 train job.py --num-workers 7", "train");

	ck_assert_uint_eq(request.hints.of[HINT_RANKS].value, 4);
	ck_assert_uint_eq(request.hints.of[HINT_WORKERS].value, 7);
}
END_TEST

START_TEST(an_edit_adds_the_plan_and_an_audit_adds_nothing)
{
	cleanup_json struct json *body = recorded_body(recordings[1], "annotated");
	struct request request = request_of_body(body);
	struct decision audit = decide(&request, "[defaults]\nmode = audit\n");
	struct decision decision = decide(&request, "");

	ck_assert(!create_edit(body, &audit.plan));
	ck_assert(create_edit(body, &decision.plan));

	cleanup_free char *text = json_format(body, JSON_ONE_LINE);

	assert_contains(text, "\"ShmSize\":3221225472");
	assert_contains(text, "\"Ulimits\":[{\"Name\":\"nofile\",\"Soft\":4096,\"Hard\":4096}]");
	assert_contains(text, "\"Sysctls\":{\"kernel.msgmax\":\"9000\"}");
}
END_TEST

/* Asserts the engine that line is for, and its variables and words once it is sent to /s. */
static void assert_redirect(const char *line, const char *host, const char *expected)
{
	cleanup_strv struct strv words = { 0 };

	strv_split(&words, line, " ");

	cleanup_command struct command command = command_parse(engines, words.items);
	cleanup_compose struct compose compose = { 0 };
	cleanup_redirect struct redirect redirect = { 0 };

	ck_assert_int_eq(compose_begin(&compose,
	                               &(struct launch){ &command, "docker", NULL, NULL, true },
	                               DROP_ERROR),
	                 0);
	ck_assert_int_eq(redirect_make(&redirect, &compose, "/s", DROP_ERROR), 0);
	strv_add_all(&redirect.variables, redirect.argv.items);

	cleanup_free char *made = strv_join(&redirect.variables, " ");

	ck_assert_str_eq(compose.endpoint.docker.host, host);
	ck_assert_str_eq(made, expected);
}

START_TEST(the_socket_replaces_the_flags_that_name_the_engine)
{
	scratch_enter();
	append_to("docker", "");
	clearenv();
	setenv("DOCKER_CONFIG", scratch, true);
	append_to("contexts/meta/1/meta.json",
	          "{\"Name\": \"far\", \"Endpoints\": {\"docker\": {\"Host\": \"ssh://far\"}}}");
	append_to("buildx/current", "{\"Key\": \"far\", \"Name\": \"mine\"}");
	append_to("buildx/instances/mine", "{}");
	assert_redirect("docker compose -f a up", "unix:///var/run/docker.sock",
	                "docker --host unix:///s compose -f a up");
	assert_redirect("docker -D -Htcp://b --tlsverify --tlskey k compose run a sh -c x",
	                "tcp://b", "docker --host unix:///s -D compose run a sh -c x");
	assert_redirect("docker-compose --context far -p a up", "ssh://far",
	                "BUILDX_BUILDER=mine docker-compose --host unix:///s -p a up");
	setenv("DOCKER_CONTEXT", "far", true);
	setenv("BUILDX_BUILDER", "other", true);
	assert_redirect("docker compose up", "ssh://far", "docker --host unix:///s compose up");
	setenv("DOCKER_HOST", "tcp://c", true);
	assert_redirect("docker compose up", "tcp://c", "docker --host unix:///s compose up");
}
END_TEST

START_TEST(only_a_script_that_does_nothing_else_is_passed_over)
{
	static const char *const cases[][2] = {
		{ "#!/bin/sh\nexec docker compose \"$@\"\n", "docker compose up" },
		{ "#!/bin/bash\n# Why.\n/usr/bin/podman compose --compatibility $@",
		  "/usr/bin/podman compose --compatibility up" },
		{ "#!/bin/sh\ncd /srv\ndocker compose \"$@\"\n", "" },
		{ "#!/bin/sh\ndocker compose -p \"$USER\" \"$@\"\n", "" },
		{ "#!/bin/sh\nsudo docker compose \"$@\"\n", "" },
		{ "#!/bin/sh\ndocker compose \"$@\" 2>log\n", "" },
		{ "#!/bin/sh\ndocker compose -f ~/a.yaml \"$@\"\n", "" },
	};

	scratch_enter();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cleanup_strv struct strv words = { 0 };

		unlink("script");
		append_to("script", cases[i][0]);
		redirect_unwrap("script", (char *[]){ "docker-compose", "up", NULL }, &words);

		cleanup_free char *line = strv_join(&words, " ");

		ck_assert_str_eq(line, cases[i][1]);
	}
}
END_TEST

int main(void)
{
	return run_suite("compose",
	                 (const TTest *[]){ a_call_names_its_verb_and_its_services,
	                                    only_a_create_is_edited_however_the_bytes_arrive,
	                                    what_is_past_a_limit_passes_on_and_is_not_held,
	                                    a_create_and_a_plan_read_a_service_alike,
	                                    an_edit_adds_the_plan_and_an_audit_adds_nothing,
	                                    the_socket_replaces_the_flags_that_name_the_engine,
	                                    only_a_script_that_does_nothing_else_is_passed_over,
	                                    NULL });
}
