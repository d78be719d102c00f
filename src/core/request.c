#include "core/request.h"

#include <sys/resource.h>

#include "util/text.h"

const struct limit_spec limit_specs[LIMIT_COUNT] = {
	[LIMIT_NOFILE] = { "nofile", "RLIMIT_NOFILE", RLIMIT_NOFILE, NOTE_NOFILE },
	[LIMIT_MEMLOCK] = { "memlock", "RLIMIT_MEMLOCK", RLIMIT_MEMLOCK, NOTE_MEMLOCK },
};

const char *const note_kind_names[NOTE_KIND_COUNT] = {
	"other",  "bad_hint", "capped",        "too_low",     "leftovers",   "shm",
	"nofile", "memlock",  "max_map_count", "exec_limits", "confinement", "removal"
};

void notes_add(struct notes *notes, enum note_kind kind, const char *format, ...)
{
	va_list args;

	if (notes->count == NOTES_MOST)
		return;
	va_start(args, format);
	text_vformat(notes->text[notes->count], sizeof(notes->text[0]), format, args);
	va_end(args);
	for (size_t i = 0; i < notes->count; i++)
		if (text_equal(notes->text[i], notes->text[notes->count]))
			return;
	notes->kind[notes->count++] = kind;
}

void shm_state_set_owner(struct shm_state *shm, enum shm_owner owner, const char *format, ...)
{
	va_list args;

	shm->owner = owner;
	va_start(args, format);
	text_vformat(shm->why, sizeof(shm->why), format, args);
	va_end(args);
}

bool request_states_a_job(const struct request *request)
{
	const struct input *of = request->hints.of;

	for (enum hint hint = 0; hint < HINT_COUNT; hint++)
		if (of[hint].origin == ORIGIN_VARIABLE || of[hint].origin == ORIGIN_OPTION)
			return true;
	return request->trainer || request->hints.attached_gpus;
}

const struct claim *claim_stronger(const struct claim *first, const struct claim *second)
{
	if (first->rank != second->rank)
		return first->rank > second->rank ? first : second;
	return first->size >= second->size ? first : second;
}

bool shm_size_is_default(uint64_t size)
{
	return size == SHM_DEFAULT || size == SHM_DEFAULT_PODMAN;
}

const char *shm_owner_name(enum shm_owner owner)
{
	static const char *const names[] = { "engine", "host", "user", "other", "none" };

	return names[owner];
}
