/* Kinds of log message, and what each says about the cause. Phrases are as in matcher.h. */
#pragma once

#include <stddef.h>

#include "diagnose/cause.h"

enum {
	NEAR_LINES = 24, /* spans the last frames of eight ranks' interleaved tracebacks */
	CLOSE_LINES = 2, /* the same for a general reading, which is easier to mislead */
	CANDIDATES_MOST = 5
};

enum trait {
	TRAIT_VAGUE = 1 << 0,          /* gives way to a more exact message of the same symptom */
	TRAIT_AFTERMATH = 1 << 1,      /* follows many failures, so gives way to a clearer one */
	TRAIT_WARNING = 1 << 2,        /* the program carries on */
	TRAIT_SHARED_MAPPING = 1 << 3, /* mmap of a shared file, which commits no memory */
	TRAIT_KILL = 1 << 4,           /* rests on a SIGKILL alone */
	TRAIT_GENERAL = 1 << 5, /* counts behind the exact rows, and not against a nearer error of
	                           another kind */
	TRAIT_OTHER_ERROR = 1 << 6,  /* a lookalike that accounts for the guesses that follow it */
	TRAIT_SHOWS_VOLUME = 1 << 7, /* its /dev/shm is a pod's emptyDir */
	TRAIT_SHOWS_BUILD = 1 << 8,  /* no failure, but shows how the job was started */
	TRAIT_CLOSE = 1 << 9,        /* its near is within CLOSE_LINES */
	TRAIT_COUNTED = 1 << 10,     /* no message, but a failure that the kernel has counted */
};

struct signature {
	const char *says; /* the line has one of these, */
	const char *with; /* and one of these, if set, */
	const char *also; /* and one of these, if set, */
	const char *near; /* and it or one of the NEAR_LINES before it has one of these, if set, */
	const char *unless; /* and it has none of these */
	unsigned traits;

	/* Likeliest first. A lookalike has none: its reason says what it means instead. */
	struct candidate {
		enum cause cause;
		enum confidence confidence;
	} means[CANDIDATES_MOST];
	const char *why;
	const char *check; /* or NULL, for that of the likeliest cause */
};

/*
 * One table for each symptom, ended by an empty row. A line counts for the first row of each table
 * that fits it, so exact rows and lookalikes go before general ones.
 */
extern const struct signature space_signatures[], descriptor_signatures[], memory_signatures[],
	bus_error_signatures[], kill_signatures[], stall_signatures[], task_signatures[],
	general_signatures[], start_signatures[];

/* clang-format off */
#define HIGH(cause) { CAUSE_##cause, CONFIDENCE_HIGH }
#define MEDIUM(cause) { CAUSE_##cause, CONFIDENCE_MEDIUM }
#define LOW(cause) { CAUSE_##cause, CONFIDENCE_LOW }

/* An errno as a number: where it is called one, and where it is only what some call returned. */
#define ERRNO(n) "errno " n " |errno -" n " |os error " n " |unknown error -" n " |system error " n " |os code " n " "
#define RETURNS(n) \
	"error " n " |error -" n " |err " n " |err -" n " |error code " n " |ret " n " |ret -" n " |" \
	"returned " n " |returned -" n " |failed -" n " |failed with -" n " |failed with " n " "
#define FAILED "fail|error|unable to|cannot|can't|can not|could not|couldn't|exception"

/* Phrases that several tables need: an errno's name, number and text, also as glibc translates it. */
#define SAYS_ENOSPC \
	"no space left|enospc|" ERRNO("28") "|设备上没有空间|空き領域がありません|" \
	"не осталось свободного места|kein speicherplatz|aucun espace disponible|no queda espacio"
#define SAYS_EMFILE \
	"too many open files| emfile|" ERRNO("24") "|no file descriptors available|fdquotaexceeded|" \
	"打开的文件过多|ファイルを開きすぎです|много открытых файлов|zu viele offene dateien|" \
	"trop de fichiers ouverts|demasiados ficheros abiertos"
#define SAYS_ENOMEM \
	"cannot allocate memory|can't allocate memory| enomem|-enomem|" ERRNO("12") "|" \
	"无法分配内存|メモリを確保できません|возможно выделить память|nicht genügend hauptspeicher"
#define SAYS_EAGAIN "resource temporarily unavailable| eagain|资源暂时不可用|" ERRNO("11")
#define SAYS_OTHER_ERRNO \
	"permission denied|no such file|read-only file system|file exists|invalid argument|" \
	"not permitted|not implemented|not supported|name too long|no such device|bad file desc"

#define NAMES_SHM                                                                                  \
	"/dev/shm|/run/shm|shared memory|shared_memory|sharedmemory|shared-memory|shm_open|"       \
	"sem_open|semlock|shmem| shm |_shm | /torch_| /psm_| /sem.| /postgresql.| /paddle_| /mx_|" \
	"shm.h|shmutils|nccl-shm"
/* clang-format on */
