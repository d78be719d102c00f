#include "install/commit.h"

#include "install/removal.h"
#include "util/text.h"

static int write_files(const struct setup *setup, struct error *err)
{
	if (setup->target->before_commit && setup->target->before_commit(setup, err) < 0)
		return -1;
	return stage_commit(&setup->stage, err);
}

static int undo(struct setup *setup, const struct record *record, struct error *err)
{
	struct error failure;

	stage_reverse(&setup->stage);
	if (stage_commit(&setup->stage, &failure) < 0 || record_revert(record, setup, &failure) < 0)
		TEXT_APPEND(err->message, "; %s; run shmrun uninstall %s", failure.message,
		            setup->target->name);
	else
		error_wrap(err, "the edit had no effect, and has been undone");
	return -1;
}

int commit_install(struct setup *setup, struct record *record, struct error *err)
{
	if (record_save(record, setup, err) < 0)
		return -1;
	if (write_files(setup, err) < 0) {
		TEXT_APPEND(err->message,
		            "; mend that and install again, or run shmrun uninstall %s",
		            setup->target->name);
		return -1;
	}
	return setup_verify(setup, err) < 0 ? undo(setup, record, err) : 0;
}

int commit_uninstall(struct setup *setups, const struct record *records, size_t count,
                     struct error *err)
{
	struct error failure;

	for (size_t i = 0; i < count; i++)
		if (stage_check_access(&setups[i].stage, err) < 0)
			return -1;
	for (size_t done = 0; done < count; done++) {
		if (removal_mark_daemon(&setups[done], err) == 0 &&
		    write_files(&setups[done], err) == 0)
			continue;
		for (size_t i = 0; i <= done; i++) {
			stage_reverse(&setups[i].stage);
			if (stage_commit(&setups[i].stage, &failure) < 0)
				TEXT_APPEND(err->message, "; %s", failure.message);
		}
		return -1;
	}
	for (size_t i = 0; i < count; i++)
		if (record_delete(&records[i], &setups[i], err) < 0)
			return -1;
	return 0;
}
