/* A process could not open or receive a file descriptor. */
#include "diagnose/signatures.h"

const struct signature descriptor_signatures[] = {
	{ .says = "too many open files in system| enfile |errno 23 |file-max limit",
	  .why = "the whole host's file table is full, which no ulimit changes: raise the sysctl "
	         "fs.file-max" },
	{ .says = SAYS_EMFILE "|instance limit reached|inotify instances",
	  .with = "inotify|fsnotify|watcher|directory watch|file watch|max_user_instances",
	  .why = "inotify ran out of instances, which it reports as open files: raise the sysctl "
	         "fs.inotify.max_user_instances on the host" },
	{ .says = "filedescriptor out of range in select",
	  .why = "select() cannot take a descriptor above 1023, whatever the limit: use poll()" },
	{ .says = SAYS_EMFILE,
	  .near = "inotify_init|inotify_c.py|pyinotify|fsnotify",
	  .means = { LOW(NOFILE) },
	  .why = "inotify gives this message for its own limit on instances too",
	  .check = "compare `sysctl fs.inotify.max_user_instances` with "
	           "`find /proc/*/fd -lname anon_inode:inotify | wc -l`" },
	{ .says = SAYS_EMFILE,
	  .near = "zmq|zeromq|nanomsg|pynng|netcdf|hdf4|pyhdf|cfitsio|open_files_limit|fuse ",
	  .traits = TRAIT_CLOSE,
	  .means = { MEDIUM(NOFILE) },
	  .why = "this library gives the kernel's message for a cap of its own too, such as ZeroMQ's 1023 sockets",
	  .check = "if `ls /proc/PID/fd | wc -l` stays well below `ulimit -n`, raise the library's "
	           "own cap, such as ZMQ_MAX_SOCKETS" },
	{ .says = SAYS_EMFILE,
	  .means = { HIGH(NOFILE) },
	  .why = "the process has as many descriptors as its soft limit allows" },
	{ .says = "received 0 items of ancdata",
	  .means = { HIGH(NOFILE) },
	  .why = "a worker sent a tensor's descriptor, and the receiver had no room for one more" },
	{ .says = "unable to open shared memory object|failed to open shared memory|"
	          "file descriptor 'shm_open' failed|shm_open failed|"
	          "file descriptor open failed|open failed, unable in read-write mode",
	  .unless = SAYS_OTHER_ERRNO "|" SAYS_ENOSPC "|" SAYS_ENOMEM,
	  .traits = TRAIT_VAGUE | TRAIT_AFTERMATH,
	  .means = { MEDIUM(NOFILE), LOW(SHM) },
	  .why = "opening a shared segment takes a descriptor but no space" },
	{ .says = "could not duplicate a shared memory file descriptor|too many references: cannot splice",
	  .traits = TRAIT_VAGUE,
	  .means = { MEDIUM(NOFILE) },
	  .why = "there was no room for a descriptor that was being passed" },
	{ .says = "max file descriptors|file descriptor limit|open file limit|open files limit|"
	          "rlimit_nofile|ulimit -n|max open files|number of open files|soft rlimits|"
	          "maximum number of files",
	  .with = "too low|too small|exceeded|reached|insufficient|not enough",
	  .traits = TRAIT_WARNING,
	  .means = { MEDIUM(NOFILE) },
	  .why = "the program says that its limit on descriptors is too low" },
	{ 0 },
};
