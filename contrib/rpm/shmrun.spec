# Build from the tarball that "make dist" writes: rpmbuild -tb shmrun-VERSION.tar.gz
%bcond_without check

Name:           shmrun
Version:        0.3.0
Release:        1%{?dist}
Summary:        Shared memory and limits for machine-learning containers
# The owners have not yet chosen a licence. Ask them before you redistribute this package.
License:        None chosen yet
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(libcurl) >= 7.66
BuildRequires:  pkgconfig(libmicrohttpd) >= 0.9.71
BuildRequires:  pkgconfig(libprotobuf-c) >= 1.3
BuildRequires:  protobuf-c-compiler
BuildRequires:  pkgconfig(libseccomp) >= 2.5
BuildRequires:  pkgconfig(mount) >= 2.30
BuildRequires:  pkgconfig(yajl) >= 2
BuildRequires:  scdoc
%if %{with check}
BuildRequires:  pkgconfig(check)
%endif

%description
A container gets 64 MiB of /dev/shm by default, which is too little for a
PyTorch DataLoader or for NCCL. shmrun works out the /dev/shm, nofile and
vm.max_map_count that a job needs and applies them: as a wrapper around
docker, podman or nerdctl, as an OCI hook or runtime, or as an NRI plugin.

Installing this package changes no engine; "shmrun install ENGINE" does.
Removing it takes shmrun out of every engine's configuration, and is refused
while a running engine still calls shmrun.

%prep
%setup -q

%build
%configure --enable-nri --enable-report
%make_build

%install
%make_install

%if %{with check}
%check
%make_build check
%endif

%post
# An early release kept Docker's former default runtime in this file. Installing again moves it into
# daemon.json, where no fault of the policy can hide it.
if [ -e %{_sysconfdir}/shmrun/policy.d/99-docker-runtime.conf ] &&
    grep -qs '"default-runtime": "shmrun"' /etc/docker/daemon.json; then
    policy=$(sed -n 's/^  "policy": "\(.*\)",$/\1/p' %{_localstatedir}/lib/shmrun/docker/record.json 2>/dev/null)
    %{_bindir}/shmrun install docker ${policy:+--policy "$policy"} ||
        echo "shmrun: mend that, and run: shmrun install docker" >&2
fi

%preun
# An engine fails every container whose hook or runtime is missing, so the package stays until all
# have let go of it. $1 counts the versions that will remain, which is one in an upgrade.
if [ "$1" -eq 0 ]; then
    %{_bindir}/shmrun uninstall package || exit
    systemctl --quiet disable --now shmrun-nri.service 2>/dev/null || :
fi

%postun
systemctl daemon-reload 2>/dev/null || :
[ "$1" -eq 0 ] || systemctl try-restart shmrun-nri.service 2>/dev/null || :

%files
%doc README.md NEWS
%dir %{_sysconfdir}/shmrun
%dir %{_sysconfdir}/shmrun/policy.d
%config(noreplace) %{_sysconfdir}/shmrun/policy.conf
%{_bindir}/shmrun
%{_bindir}/shmrun-nri
%{_bindir}/shmrun-report
%{_bindir}/shmrun-runtime
%{_prefix}/lib/shmrun/
%{_prefix}/lib/systemd/system/shmrun-nri.service
%{_datadir}/shmrun/
%{_datadir}/bash-completion/
%{_datadir}/zsh/
%{_mandir}/man*/shmrun*
