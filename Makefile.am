AM_CPPFLAGS = -include config.h -iquote $(srcdir)/src \
	-DBINDIR='"$(bindir)"' -DDATADIR='"$(datadir)"' \
	-DSYSCONFDIR='"$(sysconfdir)"' -DLOCALSTATEDIR='"$(localstatedir)"' \
	$(YAJL_CFLAGS) $(INIH_CFLAGS) $(MOUNT_CFLAGS) $(SECCOMP_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wconversion -Wshadow -Wformat-security
AM_LDFLAGS = -Wl,--as-needed
if HARDENING
AM_CPPFLAGS += -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
AM_CFLAGS += -fPIE -fstack-protector-strong -fstack-clash-protection
AM_LDFLAGS += -pie -Wl,-z,relro,-z,now,-z,noexecstack
endif

# libmount is not linked: src/sys/mounts.c loads it when it is needed.
LDADD = libshmrun.a $(YAJL_LIBS) $(INIH_LIBS) $(SECCOMP_LIBS)

bin_PROGRAMS = shmrun shmrun-runtime
shmrun_SOURCES = src/cmd/main.c
shmrun_runtime_SOURCES = src/cmd/runtime_main.c

ARFLAGS = cr
noinst_LIBRARIES = libshmrun.a
libshmrun_a_SOURCES = \
	src/util/cleanup.h \
	src/util/error.c src/util/error.h \
	src/util/json.c src/util/json.h \
	src/util/json_parse.c \
	src/util/size.c src/util/size.h \
	src/util/strv.c src/util/strv.h \
	src/util/text.c src/util/text.h \
	src/util/toml.c src/util/toml.h \
	src/core/estimate.c src/core/estimate.h \
	src/core/hints.c src/core/hints.h \
	src/core/plan.c src/core/plan.h \
	src/core/plan_shm.c src/core/plan_shm.h \
	src/core/plan_show.c src/core/plan_show.h \
	src/core/policy.c src/core/policy.h \
	src/core/policy_keys.c src/core/policy_keys.h \
	src/core/policy_parse.c \
	src/core/profile.c src/core/profile.h \
	src/core/request.c src/core/request.h \
	src/core/shape.c src/core/shape.h \
	src/input/command.c src/input/command.h \
	src/input/container.c src/input/container.h \
	src/input/engine.c src/input/engine.h \
	src/input/gpus.c src/input/gpus.h \
	src/input/oci.c src/input/oci.h \
	src/input/oci_edit.c src/input/oci_edit.h \
	src/input/oci_shm.c src/input/oci_shm.h \
	src/input/programs.c src/input/programs.h \
	src/input/reading.c src/input/reading.h \
	src/input/run.c src/input/run.h \
	src/input/runtime_call.c src/input/runtime_call.h \
	src/input/service.c src/input/service.h \
	src/input/shell.c src/input/shell.h \
	src/input/workload.c src/input/workload.h \
	src/sys/confine.c src/sys/confine.h \
	src/sys/file.c src/sys/file.h \
	src/sys/host.c src/sys/host.h \
	src/sys/log.c src/sys/log.h \
	src/sys/mounts.c src/sys/mounts.h \
	src/sys/process.c src/sys/process.h \
	src/sys/program.c src/sys/program.h \
	src/sys/shm.c src/sys/shm.h \
	src/cmd/check.c \
	src/cmd/compose.c src/cmd/compose.h \
	src/cmd/compose_files.c src/cmd/compose_files.h \
	src/cmd/decision.c src/cmd/decision.h \
	src/cmd/defaults.h \
	src/cmd/defaults_daemon.c \
	src/cmd/defaults_podman.c \
	src/cmd/facts.c src/cmd/facts.h \
	src/cmd/hook.c \
	src/cmd/options.c src/cmd/options.h \
	src/cmd/plan.c \
	src/cmd/policy_load.c src/cmd/policy_load.h \
	src/cmd/run_plan.c src/cmd/run_plan.h \
	src/cmd/runtime.c src/cmd/runtime.h \
	src/cmd/verbs.h \
	src/cmd/watch.h \
	src/cmd/wrap.c

EXTRA_DIST =
CLEANFILES =
check_PROGRAMS =
TESTS =

include $(srcdir)/src/diagnose.am
include $(srcdir)/src/admin.am
include $(srcdir)/src/packaging.am
