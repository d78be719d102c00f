/*
 * Compose knows a container by a hash of its service's settings, and recreates it if they change.
 * It takes that hash before it asks the engine for the container. So a size that is added to the
 * request changes nothing that Compose compares, and Compose alone decides what is recreated.
 */
#include "compose/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "compose/link.h"
#include "util/text.h"

#define SOCKET_NAME "/api"
#define NOT_IN_URL "%?#"
#define LOOK_AGAIN LINK_ENDED /* or the parent has */

/*
 * Compose needs its engine most after Ctrl-C or a SIGTERM, to stop its containers. So the relay
 * leaves the terminal's session, and no signal but SIGKILL ends it.
 */
static void detach(void)
{
	int nothing = open("/dev/null", O_RDWR);
	struct rlimit files;
	sigset_t all;

	signal(SIGCHLD, SIG_DFL);
	sigfillset(&all);
	sigdelset(&all, SIGCHLD); /* a dialer inherits the mask */
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_PDEATHSIG, LOOK_AGAIN);
	dup2(nothing, STDIN_FILENO);
	dup2(nothing, STDOUT_FILENO);
	/* A closed stderr's number would go to a connection, and the messages with it. */
	if (fcntl(STDERR_FILENO, F_GETFD) < 0)
		dup2(nothing, STDERR_FILENO);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

/* Compose is a child of docker or podman, and may outlive the parent that this process watches. */
static void serve(struct links *links, int listener, pid_t parent)
{
	struct signalfd_siginfo ignored;
	sigset_t awaited;

	sigemptyset(&awaited);
	sigaddset(&awaited, LOOK_AGAIN);

	struct pollfd events[] = { { .fd = listener, .events = POLLIN },
		                   { .fd = signalfd(-1, &awaited, SFD_CLOEXEC),
		                     .events = POLLIN } };

	while (getppid() == parent || links->count) {
		poll(events, ARRAY_SIZE(events), -1);

		int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (client >= 0)
			link_start(links, client);
		else if (errno != EAGAIN)
			usleep(10000); /* until some link has ended, and freed a descriptor */
		if (events[1].revents && read(events[1].fd, &ignored, sizeof(ignored)) < 0)
			break;
	}
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	remove(path);
	return 0;
}

static void remove_directory(const struct compose_relay *relay)
{
	cleanup_free char *directory =
		xstrndup(relay->socket, strlen(relay->socket) - strlen(SOCKET_NAME));

	nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Returns a listening socket, in a new directory below parent that only this user can enter. */
static int listen_below(const char *parent, struct compose_relay *relay, struct error *err)
{
	cleanup_free char *directory = text_new("%s/shmrun-XXXXXX", parent);
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (strlen(directory) + sizeof(SOCKET_NAME) > sizeof(address.sun_path))
		return error_set(err, ENAMETOOLONG, "cannot make a socket in %s", parent);
	if (!mkdtemp(directory))
		return error_set(err, errno, "cannot make a socket in %s", parent);
	snprintf(relay->socket, sizeof(relay->socket), "%s" SOCKET_NAME, directory);
	memcpy(address.sun_path, relay->socket, strlen(relay->socket));

	cleanup_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int listener = -1;

	/* Above the standard streams, which the caller may have left closed. */
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0 ||
	    (listener = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0) {
		error_set(err, errno, "cannot make a socket in %s", parent);
		remove_directory(relay);
	}
	return listener;
}

/* Not XDG_RUNTIME_DIR first: it goes at the user's logout, under a Compose that runs in tmux. */
static int listen_privately(struct compose_relay *relay, struct error *err)
{
	const char *places[] = { getenv("TMPDIR"), "/tmp", getenv("XDG_RUNTIME_DIR") };
	int listener = -1;

	for (size_t i = 0; listener < 0 && i < ARRAY_SIZE(places); i++)
		if (places[i] && *places[i] == '/' && !strpbrk(places[i], NOT_IN_URL))
			listener = listen_below(places[i], relay, err);
	return listener;
}

int compose_relay_start(struct compose_relay *relay, struct compose *compose,
                        const struct relay_reporter *reporter, struct error *err)
{
	/* If the engine is out of reach, Compose should say so in its own words. */
	struct connection trial = endpoint_connect(&compose->endpoint, err);
	bool reachable = trial.fd >= 0;
	pid_t parent = getpid();

	connection_close(&trial);

	cleanup_close int listener = reachable ? listen_privately(relay, err) : -1;

	if (listener < 0)
		return -1;
	relay->pid = fork();
	if (relay->pid < 0) {
		error_set(err, errno, "cannot start the relay");
		remove_directory(relay);
	}
	if (relay->pid)
		return relay->pid < 0 ? -1 : 0;

	struct links links = { compose, reporter, .lock = PTHREAD_MUTEX_INITIALIZER };

	/* A watch neither attaches nor ends. */
	links.defers_reports = isatty(STDERR_FILENO) && !text_equal(compose->call.verb, "watch");
	detach();
	serve(&links, listener, parent);
	links_show_reports(&links, NULL, true);
	remove_directory(relay);
	if (compose_wastes_hints(compose) && !reporter->quiet)
		fputs("shmrun: warning: the hints had no effect, since Compose created no ML job's "
		      "container, nor a named service's; use up --force-recreate SERVICE, or shmrun grow\n",
		      stderr);
	_exit(0);
}

void compose_relay_cancel(const struct compose_relay *relay)
{
	kill(relay->pid, SIGKILL);
	waitpid(relay->pid, NULL, 0);
	remove_directory(relay);
}
