/* What shmrun exec decides: which segments stay, where the others go, and what it warns of. */
#include <string.h>

#include "core/profile.h"
#include "exec/preload/room.h"
#include "exec/programs.h"
#include "exec/spill.h"
#include "scratch.h"

static const struct {
	uint64_t free, promised, segment; /* in MiB, of 64 */
	bool has_spilled, stays;
} segments[] = {
	{ 64, 0, 1, false, true },   { 64, 0, 64, false, true },  { 64, 0, 65, false, false },
	{ 64, 40, 20, false, true }, { 24, 0, 20, false, true },  { 64, 40, 40, false, false },
	{ 5, 0, 1, false, true },    { 4, 0, 1, false, false },   { 64, 2, 63, false, false },
	{ 64, 0, 32, true, true },   { 64, 0, 33, true, false },  { 40, 8, 1, true, false },
	{ 0, 0, 1, false, false },   { 10, 90, 1, false, false },
};

START_TEST(a_segment_stays_while_it_leaves_room_for_others)
{
	for (size_t i = 0; i < ARRAY_SIZE(segments); i++) {
		const struct shm_room room = { 64 * MIB, segments[i].free * MIB,
			                       segments[i].promised * MIB,
			                       segments[i].has_spilled };

		ck_assert_msg(room_allows(&room, segments[i].segment * MIB) == segments[i].stays,
		              "row %zu", i);
	}
}
END_TEST

START_TEST(the_first_directory_that_meets_the_need_is_used)
{
	const struct spill_base small = { .room = 100 }, enough = { .room = 700 },
				large = { .room = 9000 }, named = { .room = 1, .is_named = true },
				private = { .room = 9000, .is_private = true };

	ck_assert(spill_is_better(&large, &small, 700));
	ck_assert(!spill_is_better(&large, &enough, 700));
	ck_assert(spill_is_better(&enough, &small, 5000));
	ck_assert(!spill_is_better(&small, &enough, 5000));
	ck_assert(!spill_is_better(&large, &named, 700));
	ck_assert(spill_is_better(&enough, &private, 700));
	ck_assert(spill_is_better(&large, &private, 99999));
	ck_assert(!spill_is_better(&small, &private, 700));
}
END_TEST

/* The caller frees it. */
static char *warnings_for(enum profile_id profile, uint64_t gpus, uint64_t caches, uint64_t room)
{
	struct plan plan = { .inputs.caches = caches };
	cleanup_strv struct strv warnings = { 0 };

	hints_set(&plan.inputs, HINT_PROFILE, profile, ORIGIN_OPTION, "");
	hints_set(&plan.inputs, HINT_GPUS, gpus, ORIGIN_OPTION, "");
	estimate_assume(&plan.inputs);
	plan.need = estimate_make(&plan.inputs, &(struct request){ 0 });
	programs_warn(&plan, room, &warnings);
	return strv_join(&warnings, "\n");
}

START_TEST(nccls_switch_is_advised_only_where_its_pools_fit)
{
	unsetenv("NCCL_SHM_DISABLE");

	cleanup_free char *one = warnings_for(PROFILE_PYTORCH, 1, 0, 64 * MIB);
	cleanup_free char *tight = warnings_for(PROFILE_PYTORCH, 2, 0, 64 * MIB);
	cleanup_free char *wider = warnings_for(PROFILE_PYTORCH, 2, 0, 128 * MIB);

	ck_assert_str_eq(one, "");
	assert_contains(tight, "use one GPU, or ask");
	ck_assert_ptr_null(strstr(tight, "NCCL_SHM_DISABLE"));
	assert_contains(wider, "set NCCL_SHM_DISABLE=1");
	setenv("NCCL_SHM_DISABLE", "1", true);

	cleanup_free char *still_tight = warnings_for(PROFILE_PYTORCH, 2, 0, 64 * MIB);
	cleanup_free char *followed = warnings_for(PROFILE_PYTORCH, 2, 0, 128 * MIB);

	assert_contains(still_tight, "use one GPU, or ask");
	ck_assert_str_eq(followed, "");
}
END_TEST

START_TEST(vllm_is_warned_of_its_rings_and_its_caches)
{
	cleanup_free char *one = warnings_for(PROFILE_VLLM, 1, 0, 64 * MIB);
	cleanup_free char *two = warnings_for(PROFILE_VLLM, 2, 0, 64 * MIB);
	cleanup_free char *cache = warnings_for(PROFILE_VLLM, 1, 40 * GIB, GIB);

	ck_assert_str_eq(one, "");
	assert_contains(two, "unless /dev/shm has 240M free");
	assert_contains(
		cache,
		"do without them, or ask whoever starts this container for a /dev/shm of 41G");
}
END_TEST

START_TEST(open_mpi_keeps_what_the_user_has_set)
{
	scratch_enter();
	setenv("HOME", scratch, true);
	append_to(".openmpi/mca-params.conf",
	          "# osc_sm_backing_directory = /old\r\n  btl_sm_backing_directory = /mine\r\n");
	setenv("OMPI_MCA_osc_rdma_backing_directory", "/mine", true);
	unsetenv("OMPI_MCA_osc_sm_backing_directory");
	unsetenv("OMPI_MCA_btl_sm_backing_directory");
	programs_redirect(&(struct plan){ 0 }, "/base");
	ck_assert_pstr_eq(getenv("OMPI_MCA_osc_sm_backing_directory"), "/base");
	ck_assert_pstr_eq(getenv("OMPI_MCA_osc_rdma_backing_directory"), "/mine");
	ck_assert_ptr_null(getenv("OMPI_MCA_btl_sm_backing_directory"));
}
END_TEST

int main(void)
{
	return run_suite("exec",
	                 (const TTest *const[]){ a_segment_stays_while_it_leaves_room_for_others,
	                                         the_first_directory_that_meets_the_need_is_used,
	                                         nccls_switch_is_advised_only_where_its_pools_fit,
	                                         vllm_is_warned_of_its_rings_and_its_caches,
	                                         open_mpi_keeps_what_the_user_has_set, NULL });
}
