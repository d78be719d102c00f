/*
 * A project can interpolate any variable, and a changed value would have Compose recreate its
 * containers. So the socket is named by flags, and DOCKER_HOST stays as it is.
 */
#include "compose/redirect.h"

#include <errno.h>
#include <string.h>

#include "sys/child.h"
#include "sys/file.h"
#include "util/text.h"

#define CONTEXT "shmrun"
/* Docker keeps a context under the SHA-256 of its name. */
#define CONTEXT_FILE                                                                               \
	"contexts/meta/4a00b4e97374744ae7a1c9772be67c2e1060c104e4ae8b309e9b039101e0f49b/meta.json"

enum {
	SCRIPT_MOST = 64 << 10,
	PATIENCE_SECONDS = 30
};

/* Returns NULL if program is no script. The caller frees the text. */
static char *read_script(const char *program)
{
	cleanup_close int fd = file_open_regular(program, DROP_ERROR);
	char start[3] = "";

	if (fd < 0 || pread(fd, start, 2, 0) < 0 || !text_equal(start, "#!"))
		return NULL;
	return file_read_descriptor(fd, SCRIPT_MOST, NULL, DROP_ERROR);
}

void redirect_unwrap(const char *program, char *const *words, struct strv *unwrapped)
{
	cleanup_free char *script = program ? read_script(program) : NULL;
	cleanup_strv struct strv lines = { 0 }, command = { 0 };
	size_t commands = 0;

	strv_split(&lines, script, "\n");
	strv_foreach(line, &lines) {
		const char *text = text_trim(line);

		if (*text && *text != '#' && commands++ == 0)
			strv_split(&command,
			           text_after(text, "exec ") ? text + strlen("exec ") : text,
			           " \t");
	}
	if (commands != 1 || !engine_find(command.items[0]) ||
	    !text_in_list(command.items[command.count - 1], "$@ \"$@\" \"${@}\""))
		return;
	for (size_t i = 0; i < command.count - 1; i++)
		if (text_matches(command.items[i], "*[!-a-z0-9_./=:]*"))
			return; /* only a shell can tell what that word becomes */
	for (size_t i = 0; i < command.count - 1; i++)
		strv_add(unwrapped, command.items[i]);
	strv_add_all(unwrapped, words + 1);
}

/* Returns the name that `docker buildx inspect` prints first, or NULL. The caller frees it. */
static char *ask_buildx(const struct endpoint *endpoint)
{
	cleanup_strv struct strv argv = { 0 }, words = { 0 };
	cleanup_capture struct capture answer = { 0 };

	strv_add_all(&argv, endpoint->client.items);
	strv_split(&argv, "buildx inspect", " ");
	if (endpoint->client.count &&
	    child_capture(argv.items, PATIENCE_SECONDS, &answer, DROP_ERROR) >= 0)
		strv_split(&words, answer.output, " \t\n");
	return words.count > 1 && text_equal(words.items[0], "Name:") ? xstrdup(words.items[1])
	                                                              : NULL;
}

/*
 * buildx remembers the chosen builder with the context or host that it was chosen for. For the
 * relay's socket it would find none, and would forget the choice too; so the builder is named.
 */
static void keep_builder(struct redirect *redirect, const struct endpoint *endpoint)
{
	const char *named = getenv("BUILDX_BUILDER"), *given = getenv("BUILDX_CONFIG");

	/* A context's own builder has its name, and serves only while that context is in use. */
	if (text_equal(named, endpoint->docker.context))
		strv_add(&redirect->variables, "BUILDX_BUILDER=default");
	if (named && *named)
		return;

	cleanup_free char *directory = given && *given
	                                       ? text_new("%s", given)
	                                       : text_new("%s/buildx", endpoint->docker.directory);
	cleanup_free char *path = text_new("%s/current", directory);
	cleanup_json struct json *current = file_read_json(path, DROP_ERROR);
	cleanup_strv struct strv defaults = file_glob("%s/defaults/*", directory);
	const char *key = text_equal(endpoint->docker.context, "default")
	                          ? endpoint->docker.host
	                          : endpoint->docker.context;
	const char *chosen = json_text_at(current, "Name");
	bool holds = *chosen && (json_true(json_get(current, "Global")) ||
	                         text_equal(json_text_at(current, "Key"), key));
	cleanup_free char *name = holds            ? xstrdup(chosen)
	                          : defaults.count ? ask_buildx(endpoint)
	                                           : NULL;
	cleanup_free char *instance = name ? text_new("%s/instances/%s", directory, name) : NULL;

	if (instance && access(instance, F_OK) == 0)
		strv_take(&redirect->variables, text_new("BUILDX_BUILDER=%s", name));
}

static int write_json(const char *directory, const char *name, const struct json *content,
                      struct error *err)
{
	cleanup_free char *path = text_new("%s/%s", directory, name);
	cleanup_free char *text = json_format(content, JSON_ONE_LINE);

	if (file_make_parents(path, 0700, err) < 0)
		return -1;
	return file_replace(path, text, 0600, FILE_VOLATILE, err);
}

/*
 * Makes a directory like the client's own, in which the relay is a context and has the proxies of
 * the user's host. The rest are links; but Docker follows none to a context's directory.
 */
static int write_config(const struct endpoint *endpoint, const char *directory, const char *host,
                        struct error *err)
{
	cleanup_json struct json *meta = json_add(NULL, NULL, JSON_OBJECT);
	cleanup_json struct json *config =
		endpoint->docker.config ? json_add_copy(NULL, NULL, endpoint->docker.config)
					: json_add(NULL, NULL, JSON_OBJECT);
	const struct json *proxies =
		json_get(json_get(endpoint->docker.config, "proxies"), endpoint->docker.host);
	cleanup_free char *own = realpath(endpoint->docker.directory, NULL);
	cleanup_strv struct strv files = { 0 };

	json_add_string(meta, "Name", CONTEXT);
	json_add_string(json_add(json_add(meta, "Endpoints", JSON_OBJECT), "docker", JSON_OBJECT),
	                "Host", host);
	if (proxies)
		json_add_copy(json_get(config, "proxies"), host, proxies);
	if (write_json(directory, CONTEXT_FILE, meta, err) < 0 ||
	    write_json(directory, "config.json", config, err) < 0)
		return -1;
	if (own)
		files = file_glob("%s/{*,.token_seed,contexts/tls,contexts/meta/*/meta.json}", own);
	strv_foreach(file, &files) {
		cleanup_free char *link = text_new("%s%s", directory, file + strlen(own));

		if (text_ends_with(link, "/"))
			link[strlen(link) - 1] = '\0';
		if (file_make_parents(link, 0700, err) < 0)
			return -1;
		if (symlink(file, link) < 0 && errno != EEXIST)
			return error_set(err, errno, "%s", link);
	}
	return 0;
}

/*
 * --host does, unless the user's proxies are looked up by their host, or variables have Compose 2
 * speak TLS to whatever --host names.
 */
static int add_socket_flags(struct redirect *redirect, const struct compose *compose,
                            const char *socket, struct error *err)
{
	const struct endpoint *endpoint = &compose->endpoint;
	const struct json *proxies = json_get(endpoint->docker.config, "proxies");
	const char *verify = getenv("DOCKER_TLS_VERIFY"), *tls = getenv("DOCKER_TLS");
	cleanup_free char *host = text_new("unix://%s", socket);
	cleanup_free char *directory = text_new("%s.config", socket);

	if (!json_get(proxies, endpoint->docker.host) && !(verify && *verify) && !(tls && *tls)) {
		const char *config = strv_value(&endpoint->command.globals, "config");

		strv_add_all(&redirect->argv, (char *[]){ "--host", host, NULL });
		if (config)
			strv_take(&redirect->argv, text_new("--config=%s", config));
		return 0;
	}
	strv_add_all(&redirect->argv,
	             (char *[]){ "--config", directory, "--context", CONTEXT, NULL });
	/* docker-compose takes --config only if it believes that docker ran it. */
	if (!compose->call.is_plugin) {
		strv_add(&redirect->variables, "DOCKER_CLI_PLUGIN_ORIGINAL_CLI_COMMAND=docker");
		strv_add(&redirect->argv, "compose");
	}
	/* buildx gets no flags from Compose, and would fill gaps in the host's proxies with these.
	 */
	if (json_get(proxies, endpoint->docker.host) && json_get(proxies, "default"))
		strv_take(&redirect->variables, text_new("DOCKER_CONFIG=%s", directory));
	return write_config(endpoint, directory, host, err);
}

/* Copies the words from first to before end, but for the flags that say how to reach the engine. */
static int add_other_flags(struct strv *argv, char *const *first, char *const *end,
                           struct error *err)
{
	for (char *const *word = first; word < end; word++) {
		if (text_in_list(*word,
		                 "-H -c --host --context --config --tlscacert --tlscert --tlskey"))
			word++;
		else if (text_matches(*word, "-D*[Hc]*"))
			return error_set(err, 0, "write the flags of %s apart", *word);
		else if (!text_matches(*word, "-[Hc]* --host=* --context=* --config=* --tls*"))
			strv_add(argv, *word);
	}
	return 0;
}

/*
 * Another program than Docker's own may not take the flags, as podman-compose, or may not see the
 * socket, as a snap. So it has to list the projects first, with the first count words.
 */
static int try_out(const struct redirect *redirect, const struct launch *launch, size_t count,
                   struct error *err)
{
	cleanup_free char *script = read_script(launch->program);
	cleanup_free char *real = realpath(launch->program, NULL);
	cleanup_strv struct strv argv = { 0 };
	cleanup_capture struct capture answer = { 0 };

	if (!script && real && text_in_list(text_basename(real), "docker docker-compose"))
		return 0;
	if (script && (strstr(script, "DOCKER_HOST") || strstr(script, "DOCKER_CON")))
		return error_set(err, 0, "the script %s may choose another engine",
		                 launch->program);
	strv_add(&argv, "/usr/bin/env");
	strv_add_all(&argv, redirect->variables.items);
	strv_add(&argv, launch->program);
	for (size_t i = 1; i < count; i++)
		strv_add(&argv, redirect->argv.items[i]);
	strv_split(&argv, "ls --quiet", " ");

	int status = child_capture(argv.items, PATIENCE_SECONDS, &answer, err);

	if (status > 0)
		error_set(err, 0, "this Compose cannot be given a socket of shmrun's: %.300s",
		          capture_last_line(&answer));
	return status ? -1 : 0;
}

int redirect_make(struct redirect *redirect, const struct compose *compose, const char *socket,
                  struct error *err)
{
	const struct command *command = compose->launch.command;
	const struct compose_call *call = &compose->call;
	size_t first = call->is_plugin ? 1 : command->verb_at + 1;
	size_t end = call->is_plugin ? command->verb_at : call->verb_at;

	for (size_t i = 0; i < first; i++)
		strv_add(&redirect->argv, command->words[i]);
	if (add_socket_flags(redirect, compose, socket, err) < 0 ||
	    add_other_flags(&redirect->argv, command->words + first, command->words + end, err) < 0)
		return -1;

	size_t before_verb = redirect->argv.count + call->is_plugin;

	strv_add_all(&redirect->argv, command->words + end);
	if (command->engine->id != ENGINE_PODMAN) /* which turns buildx off */
		keep_builder(redirect, &compose->endpoint);
	return try_out(redirect, &compose->launch, before_verb, err);
}

void redirect_free(struct redirect *redirect)
{
	strv_free(&redirect->argv);
	strv_free(&redirect->variables);
}
