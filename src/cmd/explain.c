/* shmrun explain: names the limit behind a failed job's log. */
#include <errno.h>
#include <fcntl.h>

#include "cmd/verbs.h"
#include "diagnose/verdict_show.h"
#include "util/cleanup.h"
#include "util/text.h"

static int scan_file(struct scan *scan, const char *path, struct error *err)
{
	bool is_stdin = !path || text_equal(path, "-");
	cleanup_close int file = is_stdin ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	char bytes[64 << 10];
	ssize_t got;

	if (!is_stdin && file < 0)
		return error_set(err, errno, "%s", path);
	while ((got = read(is_stdin ? STDIN_FILENO : file, bytes, sizeof(bytes))) > 0)
		scan_feed(scan, bytes, (size_t)got);
	return got < 0 ? error_set(err, errno, "%s", is_stdin ? "stdin" : path) : 0;
}

int cmd_explain(const struct options *options, struct error *err)
{
	cleanup_scan struct scan *scan = scan_new();

	if (scan_file(scan, options->args[0], err) < 0)
		return -1;

	struct verdict verdict = verdict_from_log(scan);
	cleanup_json struct json *json = verdict_json(&verdict);

	if (options->json)
		json_print(stdout, json, JSON_INDENTED);
	else
		verdict_print(stdout, &verdict, "");
	return 0;
}
