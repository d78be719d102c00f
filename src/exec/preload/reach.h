/*
 * Which of a program's calls the library adds system calls to. Each addition takes time, and is
 * fatal under a seccomp filter that does not expect it, such as sshd's.
 */
#pragma once

#include <stdbool.h>

enum reach {
	REACH_NOTHING,  /* once the process has begun to confine itself */
	REACH_FILES,    /* at first: sizing, mapping, removing and exiting */
	REACH_TRANSFERS /* once it has opened a segment: reading and writing too */
};

void reach_set(enum reach reach);

bool reach_includes(enum reach reach);
