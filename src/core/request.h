/* The facts about one container and its host that a plan is made from. */
#pragma once

#include "core/hints.h"
#include "util/size.h"

#define SHM_DEFAULT (64 * MIB)
#define SHM_DEFAULT_PODMAN (64000 * KIB)
#define PAGE_USUAL (4 * KIB)
#define PAGE_LARGEST (64 * KIB)
#define NOFILE_DEFAULT UINT64_C(1024)

enum shm_owner {
	OWNER_ENGINE, /* made for this container or its pod: the only kind that may be resized */
	OWNER_HOST,
	OWNER_USER,  /* a volume, an emptyDir or --tmpfs */
	OWNER_OTHER, /* another container's or a pod's, joined on the command line */
	OWNER_NONE,
};

struct shm_state {
	enum shm_owner owner;
	uint64_t size;      /* what the container gets without shmrun; UNLIMITED for size=0 */
	bool chosen;        /* by the user, whose choice wins */
	char grown_for[64]; /* the container for which shmrun set that size, or empty */
	char why[120];      /* what shows the owner, or the choice */
};

enum limit {
	LIMIT_NOFILE,
	LIMIT_MEMLOCK,
	LIMIT_COUNT
};

struct limit_state {
	uint64_t soft, hard;   /* what the container gets without shmrun; soft is 0 if unknown */
	uint64_t grantable;    /* the highest hard limit that would not fail the start */
	bool soft_may_be_less; /* so even a value equal to soft is worth setting */
	bool chosen;
	const char *obstacle; /* why it must be left alone, or NULL */
};

/* Zero means unknown, as it does for every fact of a remote daemon. */
struct host {
	uint64_t memory;        /* its RAM, or a lower limit that its containers share */
	char memory_holder[96]; /* the cgroup that has that limit, or empty */
	uint64_t shared;        /* of its memory, what every tmpfs and shared mapping has in use */
	uint64_t gpus, max_map_count, page_size;
	uint64_t slices_per_gpu; /* on average, of the GPUs that MIG divides */
	uint64_t shm_size, shm_free;
	const char *huge_obstacle; /* why its kernel does not suit huge pages, or NULL */
	bool remote;
};

#define IPC_CHOICES "private, host, auto"
enum ipc {
	IPC_PRIVATE,
	IPC_HOST,
	IPC_AUTO,
	IPC_UNSET
};

#define LEFTOVERS_CHOICES "auto, keep, remove"
enum leftovers {
	LEFTOVERS_AUTO,
	LEFTOVERS_KEEP,
	LEFTOVERS_REMOVE
};

enum {
	NOTES_MOST = 12,
	SIGN_SIZE = 80
};

/* What a note is about. The decision log stores the names, so that nothing has to read the text. */
enum note_kind {
	NOTE_OTHER,
	NOTE_BAD_HINT,
	NOTE_CAPPED,
	NOTE_TOO_LOW,
	NOTE_LEFTOVERS,
	NOTE_HUGE_PAGES,

	/* A part of a plan that did not take effect. */
	NOTE_SHM,
	NOTE_NOFILE,
	NOTE_MEMLOCK,
	NOTE_MAP_COUNT,
	NOTE_EXEC_LIMITS,
	NOTE_CONFINEMENT,
	NOTE_REMOVAL,
	NOTE_KIND_COUNT
};

extern const char *const note_kind_names[NOTE_KIND_COUNT];

struct limit_spec {
	const char *name, *oci_name;
	int resource;
	enum note_kind note;
};

extern const struct limit_spec limit_specs[LIMIT_COUNT];

/* Warnings for the user. Repeats, and those past NOTES_MOST, are dropped. */
struct notes {
	size_t count;
	enum note_kind kind[NOTES_MOST];
	char text[NOTES_MOST][384];
};

/* Accelerators that it can use, though that is no sign that it will. */
struct usable_gpus {
	struct input gpus;
	uint64_t attached;
};

/* What is installed in its image. */
struct image_facts {
	char framework[16]; /* the first that was found, or empty */
	bool has_ray, has_joblib;
	bool is_pending; /* it cannot be read yet, and will be before the job runs */
};

/* joblib moves its files from the disk into a /dev/shm with this much room, unless it is told. */
#define JOBLIB_THRESHOLD UINT64_C(2000000000)
#define JOBLIB_VARIABLE "JOBLIB_TEMP_FOLDER"

struct joblib_state {
	bool is_set;      /* the variable, by the user or the image */
	bool can_be_set;  /* by this way in */
	char folder[256]; /* where its files go without shmrun; empty if that is no writable disk */
};

#define HUGE_OPTION "huge=within_size"
/* What follows the size in the volume's mount options, by which explain knows that volume. */
#define HUGE_VOLUME_OPTIONS "," HUGE_OPTION ",mode=1777,nosuid,nodev,noexec"
#define HUGE_IN_SANDBOX "under Kata or gVisor, the container has a kernel of its own"
#define HUGE_VARIABLE "SHMRUN_HUGE_PAGES"

/* No engine has a flag for HUGE_OPTION, so the wrapper needs one of the latter two. */
enum huge_way {
	HUGE_BY_MOUNT,
	HUGE_BY_VARIABLE, /* which shmrun's own runtime or hook will read */
	HUGE_BY_VOLUME,   /* a tmpfs volume, in place of the engine's /dev/shm */
};

struct huge_state {
	enum huge_way way;
	bool is_on;
	const char *obstacle;        /* to any way, or NULL */
	const char *volume_obstacle; /* or NULL */
};

/* The size that one container wants for the /dev/shm of its pod. */
struct claim {
	unsigned rank; /* the highest decides, and among equals the largest size */
	uint64_t size;
	bool is_asked_for;
	char name[64];
};

/* Sizes that are 0 do not apply. */
struct pod_state {
	uint64_t base;         /* the engine's size for the pod; 0 for a container in no pod */
	uint64_t used;         /* of it now */
	uint64_t floor;        /* a size that no known container claims, but that one may rely on */
	uint64_t ceiling;      /* since the pod was wedged */
	struct claim standing; /* the strongest of those that run now */
};

struct request {
	struct hints hints;
	struct usable_gpus usable;
	struct image_facts installed;
	struct joblib_state joblib;
	struct huge_state huge;
	struct pod_state pod;
	bool service;  /* runs a well-known database, web server or proxy */
	bool rootless; /* will be in this user's own part of the cgroup tree */
	bool states_leftovers;
	enum leftovers leftovers;
	bool wrapped;            /* comes from the wrapper, which needs no evidence of an ML job */
	bool demanded;           /* comes from grow, which only a cap can refuse */
	bool catching_up;        /* was already running when the plugin connected */
	bool trainer;            /* runs a known trainer or model server */
	char ml_sign[SIGN_SIZE]; /* what else marks it as an ML job, such as its image; or empty */
	bool rdma;               /* has an RDMA device, whose users lock much memory */
	bool privileged;         /* will get the host's devices, though its flags list none */
	bool sandbox;            /* only holds a pod's namespaces */
	bool disabled;           /* opted out */
	bool tune_host;          /* may raise vm.max_map_count */
	char image[256];         /* or empty */
	char namespace[64];      /* a trusted Kubernetes namespace, or empty */
	uint64_t memory_limit;   /* or 0 */
	bool limit_is_parents;   /* that limit is its pod's or its service's */
	bool limit_is_unread;    /* its slice has yet to start, and may have one */
	char cgroup[256]; /* the container's or its parent's, as the engine was told; or empty */
	struct shm_state shm;
	struct limit_state limits[LIMIT_COUNT];
	enum ipc ipc;
	const char *host_ipc_obstacle; /* why the engine would refuse --ipc=host, or NULL */
	struct host host;
	struct notes notes;
};

void notes_add(struct notes *notes, enum note_kind kind, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

void shm_state_set_owner(struct shm_state *shm, enum shm_owner owner, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Whether its own devices, variables or command show accelerators, a hint or a known program. */
bool request_states_a_job(const struct request *request);

/* Returns the one that decides; with nothing between them, the first. */
const struct claim *claim_stronger(const struct claim *first, const struct claim *second);

/* Whether an engine gives this size when nobody asks for one. */
bool shm_size_is_default(uint64_t size);

const char *shm_owner_name(enum shm_owner owner);
