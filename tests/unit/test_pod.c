/* How a pod's /dev/shm follows its containers, and what a clean-up may remove. */
#include <fcntl.h>
#include <sys/mman.h>

#include "core/pod.h"
#include "oci/leftovers.h"
#include "plans.h"

#define JOB_OF_256M (256 * MIB * 90 / 100 / 4096 * 4096)

static struct pod pod;
static struct pod_run world; /* the time, and the count of OOM kills */
static uint64_t used;
static struct pod_arrival arrival;

static struct request plain(uint64_t limit)
{
	struct request request = usual_request();

	request.memory_limit = limit;
	return request;
}

static struct request ml(uint64_t limit)
{
	struct request request = plain(limit);

	TEXT_SET(request.ml_sign, "the variable PYTORCH_VERSION");
	return request;
}

static struct request hinted(struct request request, enum hint hint, uint64_t value,
                             enum origin origin)
{
	hints_set(&request.hints, hint, value, origin, "a hint");
	return request;
}

/* Returns the pod's size once that run of the container has been seen. */
static uint64_t see(const char *name, const char *id, struct request request)
{
	struct pod_sighting seen = { name, world, true, true };

	seen.run.id = hash_of(id);
	seen.run.memory_limit = request.memory_limit;
	if (!pod.size)
		pod_observe_size(&pod, SHM_DEFAULT, false);
	arrival = pod_arrive(&pod, &seen);
	if (arrival.is_oom_loop)
		pod_step_back(&pod, PAGE_USUAL);
	request.shm.size = pod.size;
	request.pod = pod_state_of(&pod, used);

	struct plan plan = decide(&request, "[defaults]\nshm_others = 1800M").plan;

	pod_settle(&pod, arrival.member, &plan.shm.claim,
	           plan.shm.action == ACTION_SET ? plan.shm.size : pod.size);
	return pod.size;
}

/* The two must give one size, whichever starts first. */
static uint64_t together(struct request main, struct request side)
{
	pod = (struct pod){ 0 };
	see("main", "1", main);

	uint64_t size = see("side", "2", side);

	pod = (struct pod){ 0 };
	see("side", "2", side);
	ck_assert_uint_eq(see("main", "1", main), size);
	return size;
}

START_TEST(the_container_with_the_best_evidence_decides)
{
	struct request opted_out = ml(0), trainer = ml(0);

	opted_out.disabled = trainer.trainer = true;
	ck_assert_uint_eq(together(ml(256 * MIB), plain(0)), JOB_OF_256M);
	ck_assert_uint_eq(together(ml(256 * MIB), ml(0)), JOB_OF_256M);
	ck_assert_uint_eq(together(ml(10 * GIB), ml(256 * MIB)), 9 * GIB);
	ck_assert_uint_eq(together(trainer, ml(256 * MIB)), 32 * GIB);
	ck_assert_uint_eq(together(opted_out, plain(0)), SHM_DEFAULT);
	ck_assert_uint_eq(together(ml(0), opted_out), 32 * GIB);
	ck_assert_uint_eq(together(hinted(plain(0), HINT_SHM, 100 * MIB, ORIGIN_VARIABLE), trainer),
	                  100 * MIB);
	ck_assert_uint_eq(together(hinted(plain(0), HINT_SHM, GIB, ORIGIN_ANNOTATION),
	                           hinted(plain(100 * MIB), HINT_SHM, GIB, ORIGIN_ANNOTATION)),
	                  GIB);
	ck_assert_uint_eq(together(hinted(ml(256 * MIB), HINT_SHM, GIB, ORIGIN_ANNOTATION),
	                           hinted(plain(0), HINT_SHM, GIB, ORIGIN_ANNOTATION)),
	                  JOB_OF_256M);
}
END_TEST

START_TEST(it_shrinks_as_far_as_its_use_allows_and_keeps_free_room)
{
	ck_assert_uint_eq(see("init", "1", ml(0)), 32 * GIB);
	arrival.member->has_ended = true;
	used = 500 * MIB;
	ck_assert_uint_eq(see("main", "2", ml(256 * MIB)), used + SHM_DEFAULT);
	used = 0;
	ck_assert_uint_eq(see("main", "2", ml(10 * GIB)), 9 * GIB);
	ck_assert_uint_eq(see("main", "2", ml(256 * MIB)), JOB_OF_256M);
	ck_assert_uint_eq(see("main", "2", ml(32 * MIB)), SHM_DEFAULT);
}
END_TEST

START_TEST(a_size_that_the_record_did_not_set_stays_until_a_limit_falls)
{
	pod_observe_size(&pod, 40 * GIB, true);
	ck_assert_uint_eq(see("side", "1", plain(0)), 40 * GIB);
	ck_assert_uint_eq(see("main", "2", ml(10 * GIB)), 40 * GIB);
	ck_assert_uint_eq(see("main", "2", ml(256 * MIB)), JOB_OF_256M);
}
END_TEST

static uint64_t restart(struct request request, uint64_t seconds, bool was_killed)
{
	world.started += seconds;
	world.oom_kills += was_killed;
	return see("main", count_show(world.started).text, request);
}

START_TEST(a_pod_steps_back_only_after_two_kills_in_a_row_the_second_soon)
{
	const struct request job = ml(1000 * MIB);

	ck_assert_uint_eq(restart(job, 1, false), 900 * MIB);
	ck_assert_uint_eq(restart(job, 1, true), 900 * MIB);
	ck_assert_uint_eq(restart(job, 1, false), 900 * MIB);
	ck_assert_uint_eq(restart(job, 1, true), 900 * MIB);
	ck_assert_uint_eq(restart(job, 3600, true), 900 * MIB);
	ck_assert_uint_eq(restart(job, 310, true), 450 * MIB);
	ck_assert_uint_eq(restart(job, 0, false), 450 * MIB);
	ck_assert_uint_eq(restart(job, 1, true), 225 * MIB);
	restart(job, 1, true);
	ck_assert_uint_eq(restart(job, 1, true), SHM_DEFAULT);
	ck_assert_uint_eq(restart(job, 1, false), SHM_DEFAULT);
	ck_assert_uint_eq(restart(hinted(job, HINT_SHM, 800 * MIB, ORIGIN_ANNOTATION), 1, true),
	                  800 * MIB);
	ck_assert_uint_eq(restart(ml(2000 * MIB), 1, true), 1800 * MIB);
}
END_TEST

START_TEST(what_an_init_container_staged_after_a_sidecar_started_counts_as_staged)
{
	see("side", "1", plain(0));
	see("init", "2", plain(0));
	arrival.member->has_ended = true;
	ck_assert_ptr_null(pod_staging_witness(&pod, pod.members, false));
	see("main", "3", ml(0));
	see("late", "4", plain(0));
	ck_assert_str_eq(pod_staging_witness(&pod, pod.members, false)->claim.name, "main");
	ck_assert_str_eq(pod_staging_witness(&pod, pod.members + 2, true)->claim.name, "main");
}
END_TEST

static struct shm_mount shm;

static void fill(const char *path, off_t bytes)
{
	append_to(path, "");

	cleanup_close int fd = open(path, O_WRONLY);

	ck_assert_int_eq(posix_fallocate(fd, 0, bytes), 0);
}

static void stage(void)
{
	scratch_enter();
	append_to("shm/data/staged", "data");
	shm = (struct shm_mount){ .fd = open("shm", O_RDONLY) };
	leftovers_note_staged(&shm, "note", "id");
}

static struct sweep sweep(uint64_t spared)
{
	return leftovers_sweep(&shm, &(struct sweep_order){ "note", .spared = spared });
}

static char *entries(void)
{
	static char text[256];
	cleanup_strv struct strv paths = file_glob("shm/{*,*/*}");
	cleanup_free char *joined = strv_join(&paths, " ");

	TEXT_SET(text, "%s", joined);
	return text;
}

START_TEST(the_largest_leftovers_go_first_and_a_directory_goes_whole)
{
	stage();
	fill("shm/small", 1 << 20);
	fill("shm/data/late", 2 << 20);
	fill("shm/set/a", 1 << 19);
	fill("shm/set/b/c", 3 << 20);
	ck_assert_uint_eq(sweep(UNLIMITED).found / MIB, 6);
	ck_assert_str_eq(sweep(2 * MIB).names, "set, data/late");
	ck_assert_str_eq(entries(), "shm/data/ shm/small shm/data/staged");
}
END_TEST

START_TEST(nothing_goes_that_is_staged_open_mapped_or_outside)
{
	stage();
	append_to("outside/file", "data");
	fill("shm/dir/open", 4096);
	fill("shm/mapped", 4096);
	fill("shm/dir/left", 4096);
	ck_assert_int_eq(rename("shm/data/staged", "shm/renamed") +
	                         symlink("../outside", "shm/link") + mkfifo("shm/fifo", 0600),
	                 0);

	int mapped = open("shm/mapped", O_RDONLY);

	ck_assert_int_ge(open("shm/dir/open", O_RDONLY), 0);
	ck_assert(mmap(NULL, 4096, PROT_READ, MAP_SHARED, mapped, 0) != MAP_FAILED);
	close(mapped);
	ck_assert_uint_eq(sweep(0).removed, 4096);
	ck_assert_str_eq(entries(), "shm/data/ shm/dir/ shm/mapped shm/renamed shm/dir/open");
	ck_assert_int_eq(access("outside/file", F_OK), 0);
}
END_TEST

START_TEST(nothing_goes_under_a_damaged_note_or_if_its_writer_may_be_alive)
{
	struct stat status;

	stage();
	fill("shm/left", 4096);
	append_to("shm/empty", "");
	ck_assert_str_eq(leftovers_sweep(&shm,
	                                 &(struct sweep_order){
						 "note", .pod = &(struct cgroup){ .path = "" } })
	                         .names,
	                 "");
	ck_assert_int_eq(stat("note", &status), 0);
	ck_assert_int_eq(truncate("note", status.st_size - 8), 0);
	ck_assert_str_eq(sweep(0).names, "");
}
END_TEST

int main(void)
{
	return run_suite(
		"pod",
		(const TTest *[]){
			the_container_with_the_best_evidence_decides,
			it_shrinks_as_far_as_its_use_allows_and_keeps_free_room,
			a_size_that_the_record_did_not_set_stays_until_a_limit_falls,
			a_pod_steps_back_only_after_two_kills_in_a_row_the_second_soon,
			what_an_init_container_staged_after_a_sidecar_started_counts_as_staged,
			the_largest_leftovers_go_first_and_a_directory_goes_whole,
			nothing_goes_that_is_staged_open_mapped_or_outside,
			nothing_goes_under_a_damaged_note_or_if_its_writer_may_be_alive, NULL });
}
