#include "compose/claims.h"
#include "compose/override.h"
#include "compose/service.h"
#include "plans.h"

#define TRAINER                                                                                                                    \
	"{\"train\": {\"image\": \"lab/job\", \"entrypoint\": [\"python\"], \"command\": [\"job.py\", \"--num-workers\", \"3\"], " \
	"\"mem_limit\": \"4294967296\", \"environment\": {\"SHMRUN_RANKS\": \"2\"}, \"privileged\": true, "                        \
	"\"ulimits\": {\"memlock\": -1, \"nofile\": {\"soft\": 512, \"hard\": 600}}, "                                             \
	"\"deploy\": {\"resources\": {\"reservations\": {\"devices\": [{\"device_ids\": [\"0\", \"3\"]}]}}}}}"

static struct json *parse(const char *text)
{
	return must(json_parse(text, strlen(text), DROP_ERROR));
}

static void assert_json(const struct json *json, const char *expected)
{
	cleanup_free char *text = json_format(json, JSON_ONE_LINE);

	ck_assert_str_eq(text_trim(text), expected);
}

/* words must outlast the call. */
static struct compose_call call_of(const char *line, struct strv *words)
{
	strv_split(words, line, " ");

	cleanup_command struct command outer = command_parse(&engines[ENGINE_DOCKER], words->items);

	ck_assert_int_eq(outer.kind, COMMAND_COMPOSE);
	return compose_call_parse(&outer);
}

static struct request request_of(const char *services, const char *line)
{
	cleanup_json struct json *config = parse(services);
	cleanup_strv struct strv words = { 0 }, none = { 0 };
	cleanup_compose_call struct compose_call call = call_of(line, &words);
	struct request request = usual_request();

	ck_assert_int_eq(service_read(config->first, &call,
	                              &(struct run_context){ &none, .environment = &none },
	                              &request, DROP_ERROR),
	                 0);
	return request;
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
		cleanup_free char *services = strv_join(&call.services, " ");

		ck_assert_str_eq(words.items[call.verb_at], calls[i].verb);
		ck_assert_str_eq(services, calls[i].services);
		ck_assert_int_eq(compose_call_creates(&call), calls[i].creates);
	}
}
END_TEST

START_TEST(a_service_reads_as_its_flags_would)
{
	struct request request = request_of(TRAINER, "docker compose up");

	ck_assert_uint_eq(request.hints.of[HINT_GPUS].value, 2);
	ck_assert_uint_eq(request.hints.of[HINT_RANKS].value, 2);
	ck_assert_uint_eq(request.hints.of[HINT_WORKERS].value, 3);
	ck_assert_uint_eq(request.memory_limit, 4 * GIB);
	ck_assert_uint_eq(request.limits[LIMIT_NOFILE].soft, 512);
	ck_assert_uint_eq(request.limits[LIMIT_MEMLOCK].soft, UNLIMITED);
	request = request_of(TRAINER,
	                     "docker compose run -e SHMRUN_RANKS=4 train job.py --num-workers 7");
	ck_assert_uint_eq(request.hints.of[HINT_RANKS].value, 4);
	ck_assert_uint_eq(request.hints.of[HINT_WORKERS].value, 7);
	request = request_of(
		"{\"a\": {\"gpus\": [{\"count\": -1}], \"volumes\": [{\"source\": \"/dev/shm\", \"target\": \"/dev/shm\"}]}}",
		"docker compose up");
	ck_assert_uint_eq(request.hints.of[HINT_GPUS].value, EVERY_GPU);
	ck_assert_int_eq(request.shm.owner, OWNER_HOST);
}
END_TEST

START_TEST(an_override_carries_out_the_plan_and_yields_to_the_service)
{
	struct request request = request_of("{\"a\": {\"environment\": {\"SHMRUN_SHM\": \"2G\"}}}",
	                                    "docker compose up");
	struct decision decision = decide(&request, "");
	cleanup_json struct json *settings = override_from_plan(&decision.plan);
	cleanup_json struct json *service = parse("{\"ulimits\": {\"nofile\": 9}}");
	char yaml[200] = "";
	FILE *out = fmemopen(yaml, sizeof(yaml), "w");

	assert_json(json_get(settings, "ulimits"), "{\"nofile\":{\"soft\":4096,\"hard\":4096}}");
	ck_assert_uint_eq(override_shm_size(settings), 2 * GIB);
	override_print_yaml(out, settings);
	fclose(out);
	assert_contains(yaml, "shm_size: \"2147483648\"\nulimits:\n");
	override_yield(settings, service);
	assert_json(settings, "{\"shm_size\":\"2147483648\"}");
}
END_TEST

START_TEST(what_was_added_to_a_container_is_among_the_guesses)
{
	cleanup_json struct json *inspected =
		parse("{\"HostConfig\": {\"IpcMode\": \"private\", \"ShmSize\": 1073741824, "
	              "\"Ulimits\": [{\"Name\": \"memlock\", \"Soft\": -1, \"Hard\": -1}]}}");
	cleanup_json struct json *all = override_guess(inspected, 0);
	cleanup_json struct json *none = override_guess(inspected, OVERRIDE_GUESSES - 1);

	assert_json(
		all,
		"{\"shm_size\":\"1073741824\",\"ulimits\":{\"memlock\":{\"soft\":-1,\"hard\":-1}}}");
	assert_json(none, "{}");
}
END_TEST

#define SETTINGS "{\"shm_size\":\"67108864\",\"ulimits\":{\"memlock\":{\"soft\":-1,\"hard\":-1}}"
#define LABELS "{\"shmrun.added\":\"shm_size=67108864 memlock=-1:-1\"}"

/* Its nofile is the daemon's default. */
static struct json *labelled_container(const char *shm_size)
{
	cleanup_free char *text =
		text_new("{\"Config\": {\"Labels\": " LABELS "}, \"HostConfig\": {\"ShmSize\": %s, "
	                 "\"Ulimits\": [{\"Name\": \"nofile\", \"Soft\": 5, \"Hard\": 6}, "
	                 "{\"Name\": \"memlock\", \"Soft\": -1, \"Hard\": -1}]}}",
	                 shm_size);

	return parse(text);
}

START_TEST(a_label_records_what_was_added_if_the_container_has_it)
{
	cleanup_json struct json *settings = parse(SETTINGS "}"), *bare = parse(SETTINGS "}");
	cleanup_json struct json *sized = labelled_container("67108864");
	cleanup_json struct json *heir = labelled_container("1024");
	cleanup_json struct json *recorded = override_recorded(sized);
	cleanup_json struct json *service = parse("{\"shm_size\": 1, \"labels\": {\"a\": \"b\"}}");

	override_label(settings);
	assert_json(settings, SETTINGS ",\"labels\":" LABELS "}");
	assert_json(recorded, SETTINGS ",\"labels\":" LABELS "}");
	ck_assert_ptr_null(override_recorded(heir));
	ck_assert(override_equal(recorded, bare));
	override_yield(recorded, service);
	ck_assert(!override_equal(recorded, bare));
	assert_json(json_get(recorded, "labels"), LABELS);
}
END_TEST

START_TEST(a_sparing_flag_is_one_that_the_command_takes)
{
	static const char *const cases[][2] = {
		{ "docker compose up -d", "--no-recreate" },
		{ "docker compose create web", "--no-recreate" },
		{ "docker compose run web", "--no-deps" },
		{ "docker compose run --no-deps web", "" },
		{ "docker compose up --no-recreate", "" },
		{ "docker compose up --force-recreate", "" },
		{ "docker compose up --force-recreate --no-deps web", "" },
		{ "docker compose up --force-recreate web", NULL },
		{ "docker compose up -dV", NULL },
		{ "docker compose scale web=2", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cleanup_strv struct strv words = { 0 };
		cleanup_compose_call struct compose_call call = call_of(cases[i][0], &words);

		ck_assert_pstr_eq(compose_call_sparing_flag(&call), cases[i][1]);
	}
}
END_TEST

/* Returns the size that train gets, where its plan is 3 and another command has claimed 2. */
static uint64_t size_under_claim(const char *line, const char *status, const char *started)
{
	cleanup_json struct json *config = parse("{\"train\": {}}");
	cleanup_free char *text =
		text_new("[{\"Config\": {\"Labels\": {\"com.docker.compose.service\": \"train\"}}, "
	                 "\"State\": {\"Status\": \"%s\", \"StartedAt\": \"%s\"}}]",
	                 status, started);
	cleanup_json struct json *containers = parse(text);
	cleanup_claims struct compose_claims claims = {
		-1, parse("[{\"service\": \"train\", \"starts\": [\"monday\"], "
		          "\"settings\": {\"shm_size\": \"2\"}}]")
	};
	cleanup_strv struct strv words = { 0 };
	cleanup_compose_call struct compose_call call = call_of(line, &words);
	struct compose_service service = { .config = config->first,
		                           .planned = parse("{\"shm_size\": \"3\"}") };

	compose_claims_settle(&claims, &(struct compose){ .services = &service, .count = 1 }, &call,
	                      containers);

	cleanup_json struct json *kept = service.kept, *planned = service.planned;

	return override_shm_size(kept ? kept : planned);
}

START_TEST(a_claim_holds_until_its_container_has_started)
{
	ck_assert_uint_eq(size_under_claim("docker compose up", "exited", "monday"), 2);
	ck_assert_uint_eq(size_under_claim("docker compose up", "created", "never"), 2);
	ck_assert_uint_eq(size_under_claim("docker compose up", "exited", "tuesday"), 3);
	ck_assert_uint_eq(size_under_claim("docker compose run train", "exited", "monday"), 3);
	ck_assert_uint_eq(
		size_under_claim("docker compose up --force-recreate", "exited", "monday"), 3);
}
END_TEST

int main(void)
{
	return run_suite(
		"compose",
		(const TTest *[]){ a_call_names_its_verb_and_its_services,
	                           a_service_reads_as_its_flags_would,
	                           an_override_carries_out_the_plan_and_yields_to_the_service,
	                           what_was_added_to_a_container_is_among_the_guesses,
	                           a_label_records_what_was_added_if_the_container_has_it,
	                           a_sparing_flag_is_one_that_the_command_takes,
	                           a_claim_holds_until_its_container_has_started, NULL });
}
