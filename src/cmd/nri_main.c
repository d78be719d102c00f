/* shmrun-nri: sizes pods through the engine's Node Resource Interface. */
#include <getopt.h>
#include <malloc.h>
#include <stdlib.h>
#include <time.h>

#include "cmd/options.h"
#include "nri/plugin.h"
#include "store/plugin_mark.h"
#include "sys/clock.h"
#include "sys/confine.h"
#include "sys/host.h"
#include "sys/service.h"

static const char usage[] =
	"usage: shmrun-nri [OPTION...]\n"
	"Sizes each new pod's /dev/shm and limits, as a plugin of containerd or CRI-O.\n"
	"\n"
	"  --socket PATH          the engine's NRI socket (" NRI_SOCKET ")\n"
	"  --policy FILE          the policy, in place of the default one\n"
	"  --engine-config DIR    the engine's config files (/etc/containerd or /etc/crio)\n"
	"  --map-count-file FILE  where to write vm.max_map_count, if /proc/sys is read-only\n"
	"  --ready                only say whether a plugin is sizing pods: exit 0 if so, else 1\n"
	"  --version              show the version\n"
	"  --help                 show this text\n"
	"\n"
	"See shmrun-kubernetes(7).\n";

static const struct option known[] = {
	{ "socket", required_argument, NULL, 's' },
	{ "policy", required_argument, NULL, 'p' },
	{ "engine-config", required_argument, NULL, 'e' },
	{ "map-count-file", required_argument, NULL, 'm' },
	{ "ready", no_argument, NULL, 'r' },
	{ "version", no_argument, NULL, 'V' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static int say_whether_ready(const char *socket)
{
	struct error err;
	/* During a roll-out, the old pod's plugin must not answer for the new pod's. */
	enum mark_scope scope =
		getenv("KUBERNETES_SERVICE_HOST") ? MARK_IN_CONTAINER : MARK_ON_NODE;
	int state = plugin_mark_find(socket, scope, clock_now(), &err);

	puts(state < 0 ? err.message : plugin_state_texts[state]);
	return state < 0 || state >= PLUGIN_NO_POLICY;
}

int main(int argc, char **argv)
{
	struct plugin_settings settings = { .socket = NRI_SOCKET };
	bool only_asks = false;
	struct error err;
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1 && option != '?') {
		if (option == 'h' || option == 'V')
			return fputs(option == 'h' ? usage : "shmrun-nri " VERSION "\n", stdout) <
			       0;
		if (option == 's')
			settings.socket = optarg;
		else if (option == 'p')
			settings.policy = optarg;
		else if (option == 'e')
			settings.engine_config = optarg;
		else if (option == 'm')
			host_use_map_count_file(optarg);
		else
			only_asks = true;
	}
	if (option == '?' || optind < argc) {
		fputs(usage, stderr);
		return EXIT_OWN_ERROR;
	}
	if (only_asks)
		return say_whether_ready(settings.socket);

	service_handle_signals();
	service_never_wait_for_output();
	/* Once here, not in each worker. */
	tzset();
	/* A fixed threshold gives a large message's memory back when it is freed. */
	mallopt(M_MMAP_THRESHOLD, 128 << 10);
	settings.is_confined = confine(CONFINE_PLUGIN, &err) == 0;
	if (!settings.is_confined)
		fprintf(stderr, "shmrun-nri: running unconfined: %s\n", err.message);
	plugin_run(&settings);
}
