#include "compose/endpoint.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "sys/child.h"
#include "sys/executable.h"
#include "sys/file.h"
#include "util/text.h"

enum {
	PATIENCE_SECONDS = 30
};

/* podman tells its provider where its socket is, in DOCKER_HOST. So printenv is made the provider.
 */
static char *ask_podman(const struct launch *launch, struct error *err)
{
	cleanup_strv struct strv argv = { 0 };
	cleanup_capture struct capture answer = { 0 };

	strv_split(&argv, "/usr/bin/env PODMAN_COMPOSE_PROVIDER=printenv", " ");
	strv_add(&argv, launch->program);
	for (size_t i = 1; i <= launch->command->verb_at; i++)
		strv_add(&argv, launch->command->words[i]);
	strv_add(&argv, "DOCKER_HOST");

	int status = child_capture(argv.items, PATIENCE_SECONDS, &answer, err);

	if (status > 0)
		error_set(err, 0, "podman names no socket for Compose: %.300s",
		          capture_last_line(&answer));
	return status ? NULL : xstrdup(text_trim(answer.output));
}

static void find_client(struct endpoint *endpoint, const struct launch *launch,
                        const struct compose_call *call)
{
	bool is_podman = launch->command->engine->id == ENGINE_PODMAN;
	char *program = call->is_plugin || is_podman ? xstrdup(launch->program)
	                                             : executable_find("docker", SEARCH_PATH);

	if (!program)
		return;
	strv_take(&endpoint->client, program);
	if (is_podman)
		strv_take(&endpoint->client, text_new("--url=%s", endpoint->docker.host));
	else
		strv_foreach(flag, &endpoint->command.globals)
			if (text_matches(flag, "host=* context=* config=* tls*"))
				strv_take(&endpoint->client, text_new("--%s", flag));
}

int endpoint_find(struct endpoint *endpoint, const struct launch *launch,
                  const struct compose_call *call, struct error *err)
{
	const struct engine *engine = launch->command->engine;
	struct strv *flags = &endpoint->command.globals;

	endpoint->command.engine = &engines[ENGINE_DOCKER];
	if (!launch->program)
		return error_set(err, 0, "%s is not installed", launch->command->words[0]);
	if (engine->id == ENGINE_NERDCTL)
		return error_set(err, 0, "nerdctl compose does not use Docker's API");
	if (engine->id == ENGINE_PODMAN) {
		cleanup_free char *host = ask_podman(launch, err);

		if (!host)
			return -1;
		strv_take(flags, text_new("host=%s", host));
	}
	strv_add_all(flags, engine->id == ENGINE_PODMAN ? call->command.globals.items
	                                                : launch->command->globals.items);
	if (docker_client_read(&endpoint->docker, flags, err) < 0)
		return -1;
	find_client(endpoint, launch, call);
	return 0;
}

void endpoint_free(struct endpoint *endpoint)
{
	docker_client_free(&endpoint->docker);
	strv_free(&endpoint->client);
	command_free(&endpoint->command);
}

/* The client's "system dial-stdio" joins its stdin and stdout to the engine, wherever that is. */
static struct connection dial(const struct endpoint *endpoint, struct error *err)
{
	struct connection connection = { -1, 0 };
	cleanup_strv struct strv argv = { 0 };
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (!endpoint->client.count) {
		error_set(err, 0, "it takes the program docker to reach %s", endpoint->docker.host);
		return connection;
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
		error_set(err, errno, "cannot make a socket");
		return connection;
	}
	strv_add_all(&argv, endpoint->client.items);
	strv_split(&argv, "system dial-stdio", " ");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

	int code =
		posix_spawn(&connection.dialer, argv.items[0], &actions, NULL, argv.items, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (code == 0)
		return (struct connection){ ends[0], connection.dialer };
	close(ends[0]);
	error_set(err, code, "cannot run %s", argv.items[0]);
	return (struct connection){ -1, 0 };
}

struct connection endpoint_connect(const struct endpoint *endpoint, struct error *err)
{
	const char *path = text_after(endpoint->docker.host, "unix://");
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (!path || !*path)
		return dial(endpoint, err);

	struct connection connection = { socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), 0 };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (connect(connection.fd, (struct sockaddr *)&address, sizeof(address)) < 0) {
		error_set(err, errno, "cannot connect to %s", endpoint->docker.host);
		close_descriptor(&connection.fd);
	}
	return connection;
}

/* A dialer would wait for the engine to end a stream that nobody reads any more. */
void connection_close(struct connection *connection)
{
	if (connection->dialer) {
		kill(connection->dialer, SIGKILL);
		waitpid(connection->dialer, NULL, 0);
	}
	close_descriptor(&connection->fd);
}

bool socket_send(int fd, const char *bytes, size_t length)
{
	for (ssize_t sent; length; bytes += sent, length -= (size_t)sent)
		if ((sent = TEMP_FAILURE_RETRY(send(fd, bytes, length, MSG_NOSIGNAL))) < 0)
			return false;
	return true;
}

/* In HTTP/1.0 the answer has no chunks, and ends with the connection. */
struct json *endpoint_get(const struct endpoint *endpoint, const char *path, struct error *err)
{
	cleanup_connection struct connection connection = endpoint_connect(endpoint, err);
	cleanup_free char *request = text_new("GET %s HTTP/1.0\r\nHost: docker\r\n\r\n", path);
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };

	if (connection.fd < 0)
		return NULL;
	setsockopt(connection.fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	socket_send(connection.fd, request, strlen(request));

	cleanup_free char *answer = file_read_descriptor(connection.fd, JSON_MAX_BYTES, NULL, err);
	const char *body = answer ? strstr(answer, "\r\n\r\n") : NULL;

	if (body && text_after(strchr(answer, ' '), " 200 "))
		return json_parse(body, strlen(body), err);
	if (answer)
		error_set(err, 0, "the engine answers \"%.*s\"", (int)strcspn(answer, "\r\n"),
		          answer);
	return NULL;
}

struct json *endpoint_get_image(const struct endpoint *endpoint, const char *name,
                                struct error *err)
{
	cleanup_free char *path = text_new("/images/%s/json", name);

	if (!text_matches(name, "*[!-a-z0-9_.:/@]*"))
		return endpoint_get(endpoint, path, err);
	error_set(err, 0, "no image can have this name");
	return NULL;
}
