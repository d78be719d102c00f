/* Usage: image LABEL ROOT PROCESS. Times the look into an image; PROCESS is that member of a
 * config. */
#include "oci/image.h"

#include <fcntl.h>
#include <string.h>

#include "sys/clock.h"

enum {
	ROUNDS = 21
};

int main(int argc, char **argv)
{
	cleanup_json struct json *process =
		argc == 4 ? json_parse(argv[3], strlen(argv[3]), DROP_ERROR) : NULL;
	int root = process ? open(argv[2], O_PATH | O_DIRECTORY) : -1;
	struct image_facts found;
	double first = 0, later = 0;

	if (root < 0)
		return 2;
	for (int round = 0; round < ROUNDS; round++) {
		double start = clock_now();

		found = image_examine(root, process);
		*(round ? &later : &first) += clock_now() - start;
	}
	printf("  %-34s %7.2f ms at first, then %7.2f ms; found %s\n", argv[1], first * 1000,
	       later * 1000 / (ROUNDS - 1), *found.framework ? found.framework : "nothing");
	return 0;
}
