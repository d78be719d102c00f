AM_CPPFLAGS = -include config.h -iquote $(srcdir)/src -iquote src \
	-DBINDIR='"$(bindir)"' -DDATADIR='"$(datadir)"' -DTEST_DATA='"$(abs_srcdir)/tests/data"' \
	-DSYSCONFDIR='"$(sysconfdir)"' -DLOCALSTATEDIR='"$(localstatedir)"' \
	$(YAJL_CFLAGS) $(MOUNT_CFLAGS) $(SECCOMP_CFLAGS) $(PROTOBUF_CFLAGS) $(HTTP_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wconversion -Wshadow -Wformat-security
AM_LDFLAGS = -Wl,--as-needed
if HARDENING
AM_CPPFLAGS += -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
AM_CFLAGS += -fPIE -fstack-protector-strong -fstack-clash-protection
AM_LDFLAGS += -pie -Wl,-z,relro,-z,now,-z,noexecstack
endif

libraries = libshmrun.a $(YAJL_LIBS) $(MOUNT_LIBS)
# The default is for the tests, which are most of the programs.
LDADD = $(libraries) $(CHECK_LIBS)

bin_PROGRAMS = shmrun shmrun-runtime
shmrun_SOURCES = src/cmd/main.c
shmrun_LDADD = $(libraries)
shmrun_runtime_SOURCES = src/cmd/runtime_main.c
shmrun_runtime_LDADD = $(libraries)

shared_with_preload = \
	src/exec/preload/directory.c src/exec/preload/directory.h \
	src/exec/preload/kernel.c src/exec/preload/kernel.h \
	src/exec/preload/layout.h

ARFLAGS = cr
noinst_LIBRARIES = libshmrun.a
libshmrun_a_SOURCES = \
	src/util/cleanup.h \
	src/util/diff.c src/util/diff.h \
	src/util/error.c src/util/error.h \
	src/util/hash.c src/util/hash.h \
	src/util/json.c src/util/json.h \
	src/util/json_parse.c \
	src/util/shell.c src/util/shell.h \
	src/util/size.c src/util/size.h \
	src/util/stamp.c src/util/stamp.h \
	src/util/strv.c src/util/strv.h \
	src/util/text.c src/util/text.h \
	src/util/toml.c src/util/toml.h \
	src/util/toml_edit.c src/util/toml_edit.h \
	src/workload/caches.c \
	src/workload/gpus.c \
	src/workload/programs.c src/workload/programs.h \
	src/workload/reading.c src/workload/reading.h \
	src/workload/signs.c \
	src/workload/spec.c src/workload/spec.h \
	src/workload/workload.c \
	src/core/assess.c src/core/assess.h \
	src/core/estimate.c src/core/estimate.h \
	src/core/hints.c src/core/hints.h \
	src/core/plan.c src/core/plan.h \
	src/core/plan_huge.c \
	src/core/plan_limits.c \
	src/core/plan_pod.c \
	src/core/plan_shm.c \
	src/core/plan_show.c \
	src/core/pod.c src/core/pod.h \
	src/core/policy.c src/core/policy.h \
	src/core/policy_keys.c src/core/policy_keys.h \
	src/core/policy_parse.c \
	src/core/policy_review.c \
	src/core/profile.c src/core/profile.h \
	src/core/request.c src/core/request.h \
	src/core/shape.c src/core/shape.h \
	src/core/share.c src/core/share.h \
	src/sys/cgroup.c src/sys/cgroup.h \
	src/sys/child.c src/sys/child.h \
	src/sys/clock.h \
	src/sys/confine.c src/sys/confine.h \
	src/sys/container_id.c src/sys/container_id.h \
	src/sys/executable.c src/sys/executable.h \
	src/sys/facts.c src/sys/facts.h \
	src/sys/file.c src/sys/file.h \
	src/sys/host.c src/sys/host.h \
	src/sys/inside.c src/sys/inside.h \
	src/sys/kernel_log.c src/sys/kernel_log.h \
	src/sys/mounts.c src/sys/mounts.h \
	src/sys/process.c src/sys/process.h \
	src/sys/relay.c src/sys/relay.h \
	src/sys/service.c src/sys/service.h \
	src/sys/shm.c src/sys/shm.h \
	src/sys/shm_resize.c \
	src/sys/shm_totals.c src/sys/shm_totals.h \
	src/sys/stage.c src/sys/stage.h \
	src/sys/tail.c src/sys/tail.h \
	src/sys/usage.c src/sys/usage.h \
	src/store/decision.c src/store/decision.h \
	src/store/log_entry.c src/store/log_entry.h \
	src/store/log_file.c src/store/log_file.h \
	src/store/plugin_mark.c src/store/plugin_mark.h \
	src/store/policy_files.c src/store/policy_files.h \
	src/store/registration.c src/store/registration.h \
	src/store/run_links.c src/store/run_links.h \
	src/engine/client.c src/engine/client.h \
	src/engine/command.c src/engine/command.h \
	src/engine/config_files.c src/engine/config_files.h \
	src/engine/container_log.c src/engine/container_log.h \
	src/engine/containers.c src/engine/containers.h \
	src/engine/cri.c src/engine/cri.h \
	src/engine/daemon.c src/engine/daemon.h \
	src/engine/defaults.c src/engine/defaults.h \
	src/engine/defaults_daemon.c \
	src/engine/defaults_podman.c \
	src/engine/docker_client.c src/engine/docker_client.h \
	src/engine/engine.c src/engine/engine.h \
	src/engine/huge_way.c src/engine/huge_way.h \
	src/engine/identity.c src/engine/identity.h \
	src/engine/image_name.c src/engine/image_name.h \
	src/engine/pod_defaults.c src/engine/pod_defaults.h \
	src/engine/shm_owner.c src/engine/shm_owner.h \
	src/engine/survey.c \
	src/engine/ulimit.c src/engine/ulimit.h \
	src/oci/bundle.c src/oci/bundle.h \
	src/oci/config.c src/oci/config.h \
	src/oci/config_edit.c \
	src/oci/config_shm.c \
	src/oci/handover.c src/oci/handover.h \
	src/oci/image.c src/oci/image.h \
	src/oci/leftovers.c src/oci/leftovers.h \
	src/oci/limits.c src/oci/limits.h \
	src/oci/pod_shm.c src/oci/pod_shm.h \
	src/oci/resize.c src/oci/resize.h \
	src/oci/runtime.c src/oci/runtime.h \
	src/oci/runtime_call.c src/oci/runtime_call.h \
	src/oci/worker.c src/oci/worker.h \
	src/wrap/launch.c src/wrap/launch.h \
	src/wrap/run.c src/wrap/run.h \
	src/compose/call.c src/compose/call.h \
	src/compose/create.c src/compose/create.h \
	src/compose/endpoint.c src/compose/endpoint.h \
	src/compose/link.c src/compose/link.h \
	src/compose/override.c \
	src/compose/preview.c src/compose/preview.h \
	src/compose/redirect.c src/compose/redirect.h \
	src/compose/relay.c src/compose/relay.h \
	src/compose/requests.c src/compose/requests.h \
	src/compose/service.c src/compose/service.h \
	src/compose/sizing.c src/compose/sizing.h \
	src/exec/preload.c src/exec/preload.h \
	src/exec/prepare.c src/exec/prepare.h \
	src/exec/programs.c src/exec/programs.h \
	src/exec/spill.c src/exec/spill.h \
	$(shared_with_preload) \
	src/diagnose/amounts.c \
	src/diagnose/cause.c src/diagnose/cause.h \
	src/diagnose/job_facts.c src/diagnose/job_facts.h \
	src/diagnose/lines.c src/diagnose/lines.h \
	src/diagnose/log_facts.c \
	src/diagnose/matcher.c src/diagnose/matcher.h \
	src/diagnose/platforms.c src/diagnose/platforms.h \
	src/diagnose/prefix.c src/diagnose/prefix.h \
	src/diagnose/programs.c src/diagnose/programs.h \
	src/diagnose/remedy.c \
	src/diagnose/room.c src/diagnose/room.h \
	src/diagnose/scan.c src/diagnose/scan.h \
	src/diagnose/signatures.h \
	src/diagnose/signatures_death.c \
	src/diagnose/signatures_descriptors.c \
	src/diagnose/signatures_general.c \
	src/diagnose/signatures_memory.c \
	src/diagnose/signatures_space.c \
	src/diagnose/signatures_tasks.c \
	src/diagnose/trend.c src/diagnose/trend.h \
	src/diagnose/verdict.c src/diagnose/verdict.h \
	src/diagnose/verdict_show.c \
	src/monitor/container_facts.c src/monitor/container_facts.h \
	src/monitor/explain_container.c \
	src/monitor/finding.c src/monitor/finding.h \
	src/monitor/job.c src/monitor/job.h \
	src/monitor/monitor.c src/monitor/monitor.h \
	src/monitor/status.c src/monitor/status.h \
	src/monitor/status_show.c \
	src/monitor/watch.h \
	src/monitor/watch_launch.c \
	src/monitor/watch_running.c \
	src/monitor/watcher.c src/monitor/watcher.h \
	src/install/commit.c src/install/commit.h \
	src/install/containerd.c \
	src/install/containerd_config.c src/install/containerd_config.h \
	src/install/docker.c \
	src/install/docker_config.c src/install/docker_config.h \
	src/install/hooks_dir.c \
	src/install/oci_hook.c src/install/oci_hook.h \
	src/install/preflight.c src/install/preflight.h \
	src/install/record.c src/install/record.h \
	src/install/removal.c src/install/removal.h \
	src/install/system.c src/install/system.h \
	src/install/target.c src/install/target.h \
	src/doctor/checkup.c src/doctor/checkup.h \
	src/doctor/doctor.c src/doctor/doctor.h \
	src/doctor/engine.c \
	src/doctor/log.c \
	src/doctor/nri.c \
	src/cmd/check.c \
	src/cmd/doctor.c \
	src/cmd/exec.c \
	src/cmd/explain.c \
	src/cmd/grow.c \
	src/cmd/hook.c \
	src/cmd/install.c \
	src/cmd/options.c src/cmd/options.h \
	src/cmd/plan.c \
	src/cmd/status.c \
	src/cmd/verbs.h \
	src/cmd/watch.c \
	src/cmd/wrap.c

EXTRA_DIST = .clang-format .clang-tidy .dockerignore README.md src/README contrib man tests
CLEANFILES = $(man_MANS) $(EXTRA_PROGRAMS)

# EXTRA_DIST's folders bring along what has been built in them.
dist-hook:
	cd $(distdir) && rm -f $(CLEANFILES) $(check_PROGRAMS) tests/unit/*.log tests/unit/*.trs
	find $(distdir) \( -name .deps -o -name .dirstamp -o -name __pycache__ -o -name '*.o' \) \
		-prune -exec rm -rf {} +

## The seccomp filters

noinst_PROGRAMS = confine-rules
confine_rules_SOURCES = src/sys/confine_rules.c
confine_rules_LDADD = $(SECCOMP_LIBS)
nodist_libshmrun_a_SOURCES = src/sys/confine_filters.c
CLEANFILES += src/sys/confine_filters.c

src/sys/confine_filters.c: confine-rules$(EXEEXT)
	$(AM_V_GEN)./confine-rules >$@.new && mv $@.new $@

## The library that shmrun exec preloads

# shmrun finds the library from its own directory, so this is not libdir.
preloaddir = $(bindir)/../lib/shmrun
preload_DATA = libshmrun-spill.so
preload_sources = \
	$(shared_with_preload) \
	src/exec/preload/library.c src/exec/preload/library.h \
	src/exec/preload/links.c \
	src/exec/preload/locks.c src/exec/preload/locks.h \
	src/exec/preload/move.c src/exec/preload/move.h \
	src/exec/preload/names.c src/exec/preload/names.h \
	src/exec/preload/reach.c src/exec/preload/reach.h \
	src/exec/preload/room.c src/exec/preload/room.h \
	src/exec/preload/segments.c \
	src/exec/preload/semaphores.c
EXTRA_DIST += $(preload_sources)
CLEANFILES += $(preload_DATA) libc-name.so

# Has libc's name, which musl answers to as well, and none of its symbols. A library that is linked
# with it brings libc into a program that has none, as a Go program may.
libc-name.so:
	$(AM_V_CCLD)$(CC) -shared -nostdlib -Wl,-soname,libc.so.6 -o $@ -x c /dev/null

# It must load into any image's programs. Without the real libc its symbols get no
# versions, so an older glibc or musl can supply them. musl has no fortified functions. config.h
# alone sets the size of an off_t, which decides the names of the functions that it defines.
libshmrun-spill.so: $(preload_sources) libc-name.so Makefile
	$(AM_V_CCLD)$(CC) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) \
		-U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -fno-sanitize=all -fvisibility=hidden -fPIC -shared -nostdlib \
		-Wl,-z,relro,-z,now,-z,noexecstack,--no-as-needed -o $@ $(srcdir)/src/exec/preload/*.c libc-name.so -lgcc

## A static shmrun with its library, for any image

portable_tree = shmrun-$(VERSION)-portable-$$(uname -m)
CLEANFILES += shmrun-portable shmrun-*-portable-*.tar.gz shmrun-*.whl

# mounts.c is compiled again, without libmount. Debian calls the static yajl yajl_s.
shmrun-portable: src/cmd/main.o src/sys/mounts.c libshmrun.a
	$(AM_V_CCLD)$(COMPILE) $(LDFLAGS) -DPORTABLE -static-pie -Wl,-z,relro,-z,now,-z,noexecstack -o $@ \
		src/cmd/main.o $(srcdir)/src/sys/mounts.c libshmrun.a -lyajl_s

.PHONY: portable wheel
portable: shmrun-portable libshmrun-spill.so
	$(srcdir)/contrib/portable/pack shmrun-portable libshmrun-spill.so $(portable_tree)
wheel: portable
	$(srcdir)/contrib/portable/wheel.py $(portable_tree) $(VERSION)

## The NRI plugin

nri_messages = src/nri/nri.pb-c.c src/nri/nri.pb-c.h
EXTRA_DIST += src/nri/nri.proto
CLEANFILES += $(nri_messages) contrib/systemd/shmrun-nri.service

if NRI
bin_PROGRAMS += shmrun-nri
noinst_LIBRARIES += libplugin.a
BUILT_SOURCES = $(nri_messages)

# Not enabled: "make install" alone activates nothing.
systemdunitdir = $(prefix)/lib/systemd/system
systemdunit_DATA = contrib/systemd/shmrun-nri.service
endif

libplugin_a_SOURCES = \
	src/nri/frames.c src/nri/frames.h \
	src/nri/live_policy.c src/nri/live_policy.h \
	src/nri/peer.c src/nri/peer.h \
	src/nri/plugin.c src/nri/plugin.h \
	src/nri/pod_config.c src/nri/pod_config.h \
	src/nri/reply.c src/nri/reply.h \
	src/nri/session.c src/nri/session.h \
	src/nri/sizing.c src/nri/sizing.h
nodist_libplugin_a_SOURCES = $(nri_messages)
shmrun_nri_SOURCES = src/cmd/nri_main.c
shmrun_nri_LDADD = libplugin.a $(libraries) $(PROTOBUF_LIBS)

src/nri/nri.pb-c.c: src/nri/nri.pb-c.h
	@test -e $@
src/nri/nri.pb-c.h: src/nri/nri.proto
	$(AM_V_GEN)$(MKDIR_P) src && \
		$(PROTOC_C) --proto_path=$(srcdir)/src --c_out=src $(srcdir)/src/nri/nri.proto

contrib/systemd/shmrun-nri.service: contrib/systemd/shmrun-nri.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) contrib/systemd && sed -e 's|@bindir[@]|$(bindir)|' $(srcdir)/$@.in >$@

## The reporter

if REPORT
bin_PROGRAMS += shmrun-report
noinst_LIBRARIES += libreport.a
endif

libreport_a_SOURCES = \
	src/report/api.c src/report/api.h \
	src/report/decision_events.c src/report/decision_events.h \
	src/report/event.c src/report/event.h \
	src/report/finding_events.c \
	src/report/http.c src/report/http.h \
	src/report/metrics.c \
	src/report/node.c src/report/node.h \
	src/report/outbox.c src/report/outbox.h \
	src/report/queue.c src/report/queue.h \
	src/report/reporter.c src/report/reporter.h
shmrun_report_SOURCES = src/cmd/report_main.c
shmrun_report_LDADD = libreport.a $(libraries) $(HTTP_LIBS) -lpthread

## Policy

examplesdir = $(pkgdatadir)/policies
dist_examples_DATA = \
	contrib/policies/cluster.conf \
	contrib/policies/policy.conf \
	contrib/policies/workstation.conf

# An admin's own policy is neither replaced nor removed.
installed_policy = $(DESTDIR)$(sysconfdir)/shmrun/policy.conf
install-data-local:
	$(INSTALL) -d -m 755 '$(DESTDIR)$(sysconfdir)/shmrun/policy.d'
	test -e '$(installed_policy)' || \
		$(INSTALL_DATA) $(srcdir)/contrib/policies/policy.conf '$(installed_policy)'
uninstall-local:
	! cmp -s $(srcdir)/contrib/policies/policy.conf '$(installed_policy)' || rm '$(installed_policy)'

# An engine fails every container whose hook or runtime is gone. The variable keeps Automake from
# taking this for a rule that replaces its own.
deleting_programs = uninstall-binPROGRAMS
$(deleting_programs): uninstall-from-engines
.PHONY: uninstall-from-engines
uninstall-from-engines:
	test -n '$(DESTDIR)' || test "$$(id -u)" != 0 || test ! -x '$(bindir)/shmrun' || \
		'$(bindir)/shmrun' uninstall package

## Snippets for registering shmrun by hand

# No engine reads this directory, so "make install" alone activates nothing.
snippetdir = $(pkgdatadir)/hooks
snippet_DATA = \
	hooks/containerd-base-spec.json \
	hooks/containerd-config.toml \
	hooks/docker-daemon.json \
	hooks/shmrun-cri-o.json \
	hooks/shmrun-podman.json
CLEANFILES += $(snippet_DATA)
EXTRA_DIST += hooks/make-snippet

$(snippet_DATA): hooks/make-snippet shmrun$(EXEEXT) shmrun-runtime$(EXEEXT)
	$(AM_V_GEN)$(srcdir)/hooks/make-snippet $@ '$(bindir)'

## Shell completion

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
dist_bashcompletion_DATA = contrib/completion/shmrun
dist_zshcompletion_DATA = contrib/completion/_shmrun

# bash loads a completion from the file that has the command's name.
install-data-hook:
	for name in shmrun-nri shmrun-report; do ln -sf shmrun '$(DESTDIR)$(bashcompletiondir)'/$$name; done
uninstall-hook:
	for name in shmrun-nri shmrun-report; do rm -f '$(DESTDIR)$(bashcompletiondir)'/$$name; done

## Manual

if HAVE_SCDOC
man_MANS = \
	man/shmrun.1 \
	man/shmrun-exec.1 \
	man/shmrun-policy.conf.5 \
	man/shmrun-diagnose.7 \
	man/shmrun-kubernetes.7 \
	man/shmrun-sizing.7 \
	man/shmrun-tested.7 \
	man/shmrun-hook.8 \
	man/shmrun-install.8
endif

SUFFIXES = .scd
$(man_MANS): Makefile
.scd:
	$(AM_V_GEN)$(MKDIR_P) man && $(SCDOC) <$< >$@.new && \
		sed -e 's|SYSCONFDIR|$(sysconfdir)|g' -e 's|LOCALSTATEDIR|$(localstatedir)|g' \
			-e 's|DATADIR|$(datadir)|g' -e 's|BINDIR|$(bindir)|g' $@.new >$@ && rm $@.new

## Tests. "make check" needs neither root nor an engine; tests/run runs the engines' tests too.

AM_TESTS_ENVIRONMENT = export SHMRUN_BUILD='$(abs_builddir)';
check_PROGRAMS = tests/tools/many_maps tests/tools/old_kernel $(TESTS)
tests_tools_old_kernel_LDADD = $(SECCOMP_LIBS)
check_DATA = tests/tools/crash.so
CLEANFILES += $(check_DATA)

# A library to preload, which must not bring a sanitizer's runtime of its own.
tests/tools/crash.so: tests/tools/crash.c
	$(AM_V_CCLD)$(MKDIR_P) tests/tools && \
		$(CC) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) -O -shared -fPIC -o $@ $(srcdir)/tests/tools/crash.c -ldl

if HAVE_CHECK
TESTS = \
	tests/unit/test_compose \
	tests/unit/test_confine \
	tests/unit/test_diagnose \
	tests/unit/test_exec \
	tests/unit/test_facts \
	tests/unit/test_fuzz_findings \
	tests/unit/test_huge \
	tests/unit/test_monitor \
	tests/unit/test_pod \
	tests/unit/test_policy_files \
	tests/unit/test_policy_review \
	tests/unit/test_properties \
	tests/unit/test_resize \
	tests/unit/test_room \
	tests/unit/test_util \
	tests/unit/test_worker
if NRI
TESTS += tests/unit/test_plugin
endif
if REPORT
TESTS += tests/unit/test_queue tests/unit/test_report
endif
endif

promises = \
	tests/fuzz/promises.h \
	tests/fuzz/promises_edit.c \
	tests/fuzz/promises_plan.c \
	tests/fuzz/promises_toml.c \
	tests/fuzz/promises_wrap.c
tests_unit_test_diagnose_SOURCES = tests/unit/test_diagnose.c \
	tests/unit/test_diagnose_prefixes.c tests/unit/test_diagnose_prefixes.h
tests_unit_test_fuzz_findings_SOURCES = $(promises) tests/unit/test_fuzz_findings.c
tests_unit_test_properties_SOURCES = $(promises) tests/unit/test_properties.c \
	tests/unit/test_properties_inputs.c tests/unit/test_properties_inputs.h

tests_unit_test_plugin_LDADD = $(shmrun_nri_LDADD) $(CHECK_LIBS)
tests_unit_test_queue_LDADD = $(shmrun_report_LDADD) $(CHECK_LIBS)
tests_unit_test_report_LDADD = $(shmrun_report_LDADD) $(CHECK_LIBS)

if HAVE_BATS
check-local:
	$(AM_TESTS_ENVIRONMENT) $(BATS) $(srcdir)/tests/cli
endif

.PHONY: check-unit test-programs coverage bench fuzz check-exec check-frameworks check-packages check-host
check-unit: $(TESTS)
	@test -n '$(TESTS)' || { echo 'install check, and run configure again' >&2; exit 1; }
	@status=0; for program in $(TESTS); do ./$$program || status=1; done; exit $$status

coverage:
	$(srcdir)/tests/coverage $(abs_builddir)/build-coverage

# "all" runs a second make, which must not build the same objects alongside this one.
test-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS) $(check_DATA)

## Slower checks. All but fuzz need root, and --sysconfdir=/etc --localstatedir=/var.

in_sandbox = SHMRUN_BUILD='$(abs_builddir)' $(srcdir)/tests/lib/sandbox
# Each bats file in $$folder gets a sandbox of its own, since each installs into /usr or /etc.
run_folder = status=0; for file in $(srcdir)/tests/$$folder/*.bats; do \
		$(in_sandbox) bats --timing $$file || status=1; \
	done; exit $$status

EXTRA_PROGRAMS = tests/bench/empty tests/bench/image tests/bench/race
tests_bench_empty_LDADD =
tests_bench_race_LDADD =
bench: all
	$(MAKE) $(AM_MAKEFLAGS) $(EXTRA_PROGRAMS)
	$(in_sandbox) $(abs_srcdir)/tests/bench/run

FUZZ_SECONDS = 600
FUZZ_TARGETS =
fuzz:
	SHMRUN_FUZZ_DIR=$(abs_builddir)/build-fuzz \
		$(srcdir)/tests/fuzz/run -t $(FUZZ_SECONDS) $(FUZZ_TARGETS)

check-frameworks: all
	$(srcdir)/tests/frameworks/install.sh paddle mxnet
	$(in_sandbox) bats $(srcdir)/tests/frameworks

# The regular suite runs a part of CPython's multiprocessing tests. This runs them all.
check-exec: all
	SHMRUN_WHOLE_SUITES=1 $(in_sandbox) bats --timing $(srcdir)/tests/engines/exec_suites.bats

check-packages: all
	$(MAKE) $(AM_MAKEFLAGS) dist
	$(srcdir)/tests/install-deps debhelper dpkg-dev lintian rpm binutils mmdebstrap
	$(srcdir)/tests/packages/build-base
	folder=packages; $(run_folder)

# The package, in a guest with systemd. Each file boots it anew.
check-host: all
	$(MAKE) $(AM_MAKEFLAGS) dist
	$(srcdir)/tests/install-deps debhelper dpkg-dev mmdebstrap e2fsprogs openssh-client
	$(srcdir)/tests/host/build-image
	$(MKDIR_P) host-package
	cd host-package && DEB_BUILD_OPTIONS=nocheck $(abs_srcdir)/contrib/debian/build \
		../$(distdir).tar.gz --build=binary --build-profiles=nocheck >build.log 2>&1 || \
		{ cat build.log; exit 1; }
	folder=host; $(run_folder)

clean-local:
	rm -rf host-package $(portable_tree)
