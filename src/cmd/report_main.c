/* shmrun-report: tells pods' owners what shmrun did and saw, as Events, and serves metrics. */
#include <getopt.h>
#include <stdlib.h>

#include "cmd/options.h"
#include "report/reporter.h"
#include "store/log_file.h"
#include "sys/service.h"

#define DEFAULT_ADDRESS "127.0.0.1:9747"

static const char usage[] =
	"usage: shmrun-report [OPTION...]\n"
	"Posts Events on this node's pods, and serves /metrics and /healthz. It runs in a pod,\n"
	"with the node's name in NODE_NAME.\n"
	"\n"
	"  --listen [HOST]:PORT  where to serve (" DEFAULT_ADDRESS "); no HOST is every address\n"
	"  --log FILE            the decision log (" LOG_DEFAULT_PATH "), or off\n"
	"  --version             show the version\n"
	"  --help                show this text\n"
	"\n"
	"See shmrun-kubernetes(7).\n";

static const struct option known[] = {
	{ "listen", required_argument, NULL, 'l' },
	{ "log", required_argument, NULL, 'd' },
	{ "version", no_argument, NULL, 'V' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

int main(int argc, char **argv)
{
	struct reporter_settings settings = { DEFAULT_ADDRESS, LOG_DEFAULT_PATH,
		                              getenv("NODE_NAME") };
	struct error err;
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1 && option != '?') {
		if (option == 'h' || option == 'V')
			return fputs(option == 'h' ? usage : "shmrun-report " VERSION "\n",
			             stdout) < 0;
		*(option == 'l' ? &settings.listen : &settings.decision_log) = optarg;
	}
	if (option == '?' || optind < argc) {
		fputs(usage, stderr);
		return EXIT_OWN_ERROR;
	}
	service_handle_signals();
	service_never_wait_for_output();
	if (settings.node && *settings.node)
		reporter_run(&settings, &err);
	else
		error_set(&err, 0,
		          "NODE_NAME is not set; give the pod that variable, from spec.nodeName");
	fprintf(stderr, "shmrun-report: %s\n", err.message);
	return EXIT_OWN_ERROR;
}
