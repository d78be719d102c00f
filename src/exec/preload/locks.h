/* Carries a program's own file locks from a segment's old file to its new one. */
#pragma once

#include <stdbool.h>

struct locks {
	char text[512]; /* as in /proc/self/fdinfo */
};

/* Returns whether this process holds any through fd. */
bool locks_read(struct locks *locks, int fd);

/* Takes them on the file that fd is now, and waits for that if need be. */
void locks_take(struct locks *locks, int fd);
