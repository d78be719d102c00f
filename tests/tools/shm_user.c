/*
 * Uses POSIX shared memory. The tests build it for several C libraries.
 *
 *   shm_user fill NAME MIB   makes a segment that anyone may use, and writes all of it
 *   shm_user size NAME       prints the MiB that a segment holds
 *   shm_user calls           prints the results of good and bad calls
 *   shm_user race            has threads and children compete for names
 *   shm_user exclusive       has threads compete for names, while the room in /dev/shm changes
 *   shm_user loader MIB      passes six batches from a child, as each of PyTorch's strategies does
 *   shm_user pin MIB         pins a new segment, as a GPU's driver does
 *   shm_user stack MIB       makes a semaphore and a segment on the smallest stack for a thread
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEW (O_RDWR | O_CREAT | O_EXCL)
#define SHOW(call) show(#call, (errno = 0, (long)(call)))
#define SHOW_SEM(call) show(#call, (errno = 0, (call) == SEM_FAILED ? -1 : 0))

enum {
	THREADS = 4,
	NAMES = 300,
	RIVALS = 8,
	CONTESTS = 10000,
	IO_URING_SETUP = 425, /* old headers lack these two */
	IO_URING_REGISTER = 427
};

static void require(int holds, const char *what)
{
	if (!holds) {
		perror(what);
		exit(1);
	}
}

static char *fill(const char *name, size_t bytes)
{
	umask(0);

	int fd = shm_open(name, NEW, 0666);

	require(fd >= 0 && (errno = posix_fallocate(fd, 0, (off_t)bytes)) == 0, name);

	char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	require(memory != MAP_FAILED, "mmap");
	return memset(memory, 'x', bytes);
}

static long size_of(int fd)
{
	return (long)lseek(fd, 0, SEEK_END);
}

static void show(const char *call, long result)
{
	printf("%s: %ld %s\n", call, result, result < 0 ? strerror(errno) : "");
}

static void call_segments(const char *longest, const char *too_long)
{
	char *names[] = { "", "/", "/a/b", "/a/", ".", "/..", "../escaped" };

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		SHOW(shm_open(names[i], O_RDWR | O_CREAT, 0600));
		SHOW(shm_unlink(names[i]));
	}
	SHOW(shm_open(too_long, NEW, 0600));
	SHOW(shm_open(longest, NEW, 0600));
	SHOW(shm_unlink(longest));
	SHOW(shm_open("/a", O_RDWR, 0));
	SHOW(shm_unlink("/a"));

	int fd = shm_open("/a", NEW, 0666);

	SHOW(fd);
	SHOW(fcntl(fd, F_GETFD));
	SHOW(lseek(fd, 0, SEEK_END));
	SHOW(ftruncate(fd, 5000));
	SHOW(shm_open("/a", NEW, 0600));
	SHOW(size_of(shm_open("a", O_RDWR | O_CREAT, 0600)));
	SHOW(write(shm_open("//a", O_RDONLY, 0), "x", 1));
	SHOW(shm_unlink("a"));
	SHOW(size_of(shm_open("/a", NEW, 0600)));
	SHOW(size_of(fd));
	SHOW(ftruncate(shm_open("/a", O_RDWR, 0), 7));
	SHOW(size_of(shm_open("/a", O_RDWR | O_TRUNC, 0)));
	SHOW(shm_unlink("/a"));
	umask(0222);
	SHOW(shm_open("/b", NEW, 0666));
	SHOW(shm_open("/b", O_RDWR | O_CREAT, 0666));
	SHOW(shm_open("/b", O_RDONLY, 0));
	SHOW(shm_unlink("/b"));
	umask(0022);
}

static void call_semaphores(const char *too_long)
{
	int value = 0;

	SHOW_SEM(sem_open("/s", 0));
	SHOW_SEM(sem_open("/s/t", O_CREAT, 0600, 0));
	SHOW_SEM(sem_open(too_long, O_CREAT, 0600, 0));
	SHOW_SEM(sem_open("/s", O_CREAT, 0600, UINT_MAX));
	SHOW(sem_unlink("/s"));

	sem_t *first = sem_open("/s", NEW, 0600, 2);

	require(first != SEM_FAILED, "sem_open");
	SHOW_SEM(sem_open("/s", NEW, 0600, 0));
	SHOW(sem_open("/s", O_CREAT, 0600, 9) == first);
	SHOW(sem_close(first));
	SHOW(sem_wait(first));
	fflush(stdout);
	if (fork() == 0)
		_exit(sem_wait(sem_open("/s", 0)));
	wait(NULL);
	SHOW(sem_trywait(first));
	SHOW(sem_unlink("/s"));
	SHOW(sem_post(first));
	SHOW(sem_getvalue(first, &value) + value);
	SHOW(sem_open("/s", NEW, 0600, 0) == first);
	SHOW(sem_close(first));
	SHOW(sem_unlink("/s"));
}

static void calls(void)
{
	char too_long[PATH_MAX] = "";

	memset(too_long, 'n', 300);
	call_segments(too_long + 300 - 250, too_long);
	call_semaphores(too_long);

	/* With one descriptor to spare, and then none. */
	int last = dup(0);

	close(last);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ (rlim_t)last + 1, (rlim_t)last + 1 });
	SHOW(shm_open("/c", NEW, 0600));
	SHOW(shm_open("/d", NEW, 0600));
	SHOW(shm_unlink("/c"));
	SHOW(shm_unlink("/d"));
}

static int winners;

static void *compete(void *unused)
{
	for (int i = 0; i < NAMES; i++) {
		char name[32];

		snprintf(name, sizeof(name), "/race%d", i);

		int fd = shm_open(name, NEW, 0600), status = 0;

		require(fd >= 0 || errno == EEXIST, "shm_open");
		__atomic_add_fetch(&winners, fd >= 0 && close(fd) == 0, __ATOMIC_RELAXED);

		sem_t *semaphore = sem_open("/count", O_CREAT, 0600, 0);

		require(semaphore != SEM_FAILED, "sem_open");
		if (i % 10)
			sem_post(semaphore);
		else if (fork() == 0)
			_exit(sem_post(sem_open("/count", 0)));
		else
			require(wait(&status) > 0 && status == 0, "a child");
		require(sem_close(semaphore) == 0, "sem_close");
	}
	return unused;
}

static void race(void)
{
	pthread_t threads[THREADS];
	int posts = 0;

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, compete, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	sem_getvalue(sem_open("/count", 0), &posts);
	printf("%d winners, %d posts\n", winners, posts);
}

static pthread_barrier_t start;

static void *contend(void *is_referee)
{
	for (int i = 0; i < CONTESTS; i++) {
		char name[32];

		snprintf(name, sizeof(name), "/contest%d", i);
		pthread_barrier_wait(&start);

		int fd = i % 2 ? shm_open(name, NEW, 0600) : -1;
		sem_t *semaphore = i % 2 ? SEM_FAILED : sem_open(name, NEW, 0600, 0);

		require(fd >= 0 || semaphore != SEM_FAILED || errno == EEXIST, name);
		if (fd >= 0)
			require(posix_fallocate(fd, 0, 1) == 0 && close(fd) == 0, "sizing");
		if (semaphore != SEM_FAILED)
			sem_close(semaphore);
		__atomic_add_fetch(&winners, fd >= 0 || semaphore != SEM_FAILED, __ATOMIC_RELAXED);
		pthread_barrier_wait(&start);
		if (is_referee)
			require((i % 2 ? shm_unlink(name) : sem_unlink(name)) == 0, "unlink");
	}
	return NULL;
}

/* The caller leaves a few pages free. This takes them, and gives them back. */
static void *change_room(void *unused)
{
	static char pages[1 << 16];

	for (int fd = open("/dev/shm/tide", O_RDWR | O_CREAT, 0600); ftruncate(fd, 0) == 0;) {
		usleep(50);
		if (pwrite(fd, pages, sizeof(pages), 0) > 0)
			usleep(50);
	}
	return unused;
}

static void exclusive(void)
{
	pthread_t threads[RIVALS], tide;

	pthread_barrier_init(&start, NULL, RIVALS);
	pthread_create(&tide, NULL, change_room, NULL);
	for (int i = 0; i < RIVALS; i++)
		pthread_create(&threads[i], NULL, contend, i ? NULL : &start);
	for (int i = 0; i < RIVALS; i++)
		pthread_join(threads[i], NULL);
	printf("%d winners\n", winners);
}

/* A batch goes by its descriptor, and has no name by then; or by its name. */
static void send_batch(int socket, const char *name, size_t bytes, int by_name)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = "";
	struct msghdr message = { .msg_iov = &(struct iovec){ "", 1 },
		                  .msg_iovlen = 1,
		                  .msg_control = control,
		                  .msg_controllen = sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	int fd = shm_open(name, NEW, 0600);

	require(fd >= 0 && ftruncate(fd, (off_t)bytes) == 0, name);

	char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	require(memory != MAP_FAILED && (by_name || shm_unlink(name) == 0), name);
	memset(memory, name[1], bytes);
	*header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
		                    .cmsg_level = SOL_SOCKET,
		                    .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	require(sendmsg(socket, &message, 0) == 1, "sendmsg");
}

static void receive_batch(int socket, const char *name, size_t bytes, int by_name)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))], byte;
	struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 },
		                  .msg_iovlen = 1,
		                  .msg_control = control,
		                  .msg_controllen = sizeof(control) };
	int fd;

	require(recvmsg(socket, &message, 0) == 1 && CMSG_FIRSTHDR(&message), "recvmsg");
	memcpy(&fd, CMSG_DATA((struct cmsghdr *)control), sizeof(fd));
	if (by_name)
		fd = shm_open(name, O_RDWR, 0);

	char *memory = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, 0);

	require(memory != MAP_FAILED && memory[bytes - 1] == name[1], name);
}

static void loader(size_t bytes)
{
	int ends[2];

	require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");

	const int is_worker = fork() == 0;

	close(ends[!is_worker]);
	for (char i = 0; i < 6; i++)
		(is_worker ? send_batch : receive_batch)(
			ends[is_worker], (char[]){ '/', (char)('a' + i), 0 }, bytes, i % 2);
}

static void pin(size_t bytes)
{
	long parameters[15] = { 0 };
	struct iovec buffer = { fill("/pinned", bytes), bytes };
	long ring = syscall(IO_URING_SETUP, 1, parameters);

	require(ring >= 0, "io_uring_setup");
	require(syscall(IO_URING_REGISTER, ring, 0 /* buffers */, &buffer, 1) == 0, "pinning");
}

static void *use_both(void *bytes)
{
	require(sem_open("/turn", NEW, 0600, 0) != SEM_FAILED, "sem_open");
	require(sem_open("/turn", 0) != SEM_FAILED, "sem_open");
	fill("/small", *(size_t *)bytes);
	require(shm_open("/small", O_RDWR, 0) >= 0, "shm_open");
	require(shm_unlink("/small") == 0 && sem_unlink("/turn") == 0, "unlink");
	return NULL;
}

static void on_small_stack(size_t bytes)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 16384);
	require((errno = pthread_create(&thread, &attributes, use_both, &bytes)) == 0, "a thread");
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	if (argc == 4 && strcmp(argv[1], "fill") == 0) {
		fill(argv[2], strtoul(argv[3], NULL, 10) << 20);
	} else if (argc == 3 && strcmp(argv[1], "size") == 0) {
		int fd = shm_open(argv[2], O_RDWR, 0);

		require(fd >= 0, argv[2]);
		printf("%ld\n", size_of(fd) >> 20);
	} else if (argc == 2 && strcmp(argv[1], "calls") == 0) {
		calls();
	} else if (argc == 2 && strcmp(argv[1], "race") == 0) {
		race();
	} else if (argc == 2 && strcmp(argv[1], "exclusive") == 0) {
		exclusive();
	} else if (argc == 3 && strcmp(argv[1], "loader") == 0) {
		loader(strtoul(argv[2], NULL, 10) << 20);
	} else if (argc == 3 && strcmp(argv[1], "pin") == 0) {
		pin(strtoul(argv[2], NULL, 10) << 20);
	} else if (argc == 3 && strcmp(argv[1], "stack") == 0) {
		on_small_stack(strtoul(argv[2], NULL, 10) << 20);
	} else {
		return 2;
	}
	return 0;
}
