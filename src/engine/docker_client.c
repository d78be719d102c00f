#include "engine/docker_client.h"

#include <pwd.h>
#include <string.h>

#include "engine/daemon.h"
#include "sys/file.h"
#include "util/text.h"

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static char *context_host(const char *directory, const char *name, struct error *err)
{
	cleanup_strv struct strv files = file_glob("%s/contexts/meta/*/meta.json", directory);

	strv_foreach(file, &files) {
		cleanup_json struct json *meta = file_read_json(file, DROP_ERROR);

		if (text_equal(json_text_at(meta, "Name"), name))
			return xstrdup(json_text_at(meta, "Endpoints.docker.Host"));
	}
	error_set(err, 0, "Docker has no context \"%s\"", name);
	return NULL;
}

/* In the order in which Docker's client chooses. */
static const char *choose_context(const struct strv *flags, const char *host,
                                  const struct json *config)
{
	const char *names[] = { strv_value(flags, "context"), host ? "default" : NULL,
		                variable("DOCKER_CONTEXT"),
		                json_text_at(config, "currentContext") };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i] && *names[i])
			return names[i];
	return "default";
}

/* A system service has no HOME. Not getpwuid, which a static program cannot use. */
static char *usual_directory(void)
{
	const char *home = variable("HOME");
	FILE *users = home ? NULL : fopen("/etc/passwd", "re");

	for (const struct passwd *user; users && !home && (user = fgetpwent(users));)
		if (user->pw_uid == getuid())
			home = user->pw_dir;
	if (users)
		fclose(users);
	return text_new("%s/.docker", home ? home : "");
}

int docker_client_read(struct docker_client *client, const struct strv *flags, struct error *err)
{
	const char *given = strv_value(flags, "config"), *host = strv_value(flags, "host");

	if (!given)
		given = variable("DOCKER_CONFIG");
	if (!host)
		host = variable("DOCKER_HOST");
	client->directory = given ? xstrdup(given) : usual_directory();

	cleanup_free char *path = text_new("%s/config.json", client->directory);

	client->config = file_read_json(path, DROP_ERROR);
	client->context = xstrdup(choose_context(flags, host, client->config));
	client->host = text_equal(client->context, "default")
	                       ? xstrdup(host ? host : "unix://" DOCKER_SOCKET)
	                       : context_host(client->directory, client->context, err);
	return client->host ? 0 : -1;
}

void docker_client_free(struct docker_client *client)
{
	free(client->host);
	free(client->context);
	free(client->directory);
	json_free(client->config);
}
