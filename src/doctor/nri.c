/* Whether the engine offers NRI, and how the plugin is doing. */
#include <errno.h>
#include <sys/stat.h>

#include "doctor/doctor.h"
#include "store/plugin_mark.h"
#include "sys/clock.h"
#include "util/text.h"

#define HOW_TO_START "install the Helm chart, or run: systemctl enable --now shmrun-nri"
#define UNIT_LINK "/etc/systemd/system/multi-user.target.wants/shmrun-nri.service"

enum nri {
	NRI_ABSENT,
	NRI_HIDDEN, /* from this user */
	NRI_OFFERED,
	NRI_IN_USE
};

/* Does not connect, since the engine would log that as a plugin which failed. */
static enum nri find_nri(const char *root, enum plugin_state *state)
{
	cleanup_free char *socket = text_new("%s" NRI_SOCKET, root);
	struct stat status;

	*state = PLUGIN_ABSENT;
	if (stat(socket, &status) < 0)
		return errno == EACCES ? NRI_HIDDEN : NRI_ABSENT;

	int found = plugin_mark_find(socket, MARK_ON_NODE, clock_now(), DROP_ERROR);

	if (found < 0)
		return NRI_HIDDEN;
	*state = (enum plugin_state)found;
	return found == PLUGIN_ABSENT ? NRI_OFFERED : NRI_IN_USE;
}

void doctor_check_nri(const struct doctor *doctor, struct check_result *result)
{
	static const char *const findings[] = {
		[NRI_ABSENT] = "no engine offers it at " NRI_SOCKET,
		[NRI_HIDDEN] = "not checked: only root can look at " NRI_SOCKET,
		[NRI_OFFERED] =
			"offered, but shmrun-nri is not connected; to use it, " HOW_TO_START,
		[NRI_IN_USE] = "shmrun-nri is connected to " NRI_SOCKET,
	};
	cleanup_free char *unit = text_new("%s" UNIT_LINK, doctor->root);
	enum plugin_state state;
	enum nri nri = find_nri(doctor->root, &state);
	struct stat status;

	TEXT_SET(result->detail, "%s", findings[nri]);
	if (nri == NRI_HIDDEN || state == PLUGIN_WELL ||
	    (state == PLUGIN_ABSENT && lstat(unit, &status) < 0))
		return;
	TEXT_SET(result->detail, "shmrun-nri is %s%s%s",
	         state == PLUGIN_ABSENT ? "enabled, but " : "", plugin_state_texts[state],
	         nri == NRI_ABSENT ? "; no engine offers NRI at " NRI_SOCKET : "");
	TEXT_SET(result->fix, "%s",
	         nri == NRI_ABSENT
	                 ? "start the engine, with NRI enabled in its config; or else run: "
	                   "systemctl disable --now shmrun-nri"
	         : state >= PLUGIN_STUCK
	                 ? "systemctl restart shmrun-nri, or delete the chart's pod on this node"
	                 : "mend what its log names: journalctl -u shmrun-nri, or kubectl logs on "
	                   "the chart's pod");
}

void doctor_advise_nri(struct setup *setup)
{
	enum plugin_state state;
	enum nri nri = text_in_list(setup->target->name, "containerd cri-o")
	                       ? find_nri(setup->stage.root, &state)
	                       : NRI_ABSENT;

	if (nri == NRI_IN_USE)
		setup_note(setup,
		           "shmrun-nri already sizes this node's pods over NRI, so they do not "
		           "need the hook.");
	else if (nri != NRI_ABSENT)
		setup_note(setup,
		           "This engine offers NRI, and for pods the plugin is the better way: "
		           "it edits no config, needs no restart, and also raises nofile. To "
		           "use it, " HOW_TO_START ". See shmrun-kubernetes(7).");
}
