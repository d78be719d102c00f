"""segments.py CASE: uses POSIX shared memory in one way, on a /dev/shm of 64M, and asserts the result."""

import ctypes
import fcntl
import mmap
import os
import socket
import subprocess
import sys
import tempfile
import time

from _posixshmem import shm_open, shm_unlink

MIB = 1 << 20
CREATE = os.O_CREAT | os.O_RDWR


def make(name, size):
    fd = shm_open(name, CREATE, 0o666)
    os.ftruncate(fd, size)
    memory = mmap.mmap(fd, size)
    os.close(fd)
    return memory


def map_bare(fd, size):
    """Python's own mmap keeps a descriptor, and checks the size."""
    libc = ctypes.CDLL(None)
    libc.mmap.restype = ctypes.c_void_p
    libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t] + [ctypes.c_int] * 3 + [ctypes.c_long]
    return libc.mmap(None, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, fd, 0)


def touch(memory):
    memory[:: mmap.PAGESIZE] = b"x" * (len(memory) // mmap.PAGESIZE)


def is_spilled(name):
    return os.path.islink("/dev/shm" + name)


def spilled_files():
    return os.listdir(os.environ["SHMRUN_SPILL_PATH"])


def write_by_path(size):
    with tempfile.TemporaryFile(dir="/dev/shm") as file:
        file.write(bytes(size))


def in_child(work):
    """Returns a function that waits for it."""
    if not (pid := os.fork()):
        try:
            work()
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
        os._exit(0)

    def join():
        assert os.waitpid(pid, 0)[1] == 0

    return join


# These pass without exec too.


def fits_seen_by_everyone():
    make("/one", MIB)[:2] = b"hi"
    assert open("/dev/shm/one", "rb").read(2) == b"hi"
    reader = "import os, _posixshmem as s; assert os.read(s.shm_open('/one', os.O_RDONLY), 2) == b'hi'"
    for environment in {}, {**os.environ, "LD_PRELOAD": "libm.so.6"}:
        subprocess.run([sys.executable, "-c", reader], env=environment, check=True)


def fits_nearly_full():
    for sizes in [64], [20, 20, 20], [1] * 60:
        for number, size in enumerate(sizes):
            touch(make(f"/{number}", size * MIB))
        for number in range(len(sizes)):
            assert not is_spilled(f"/{number}")
            shm_unlink(f"/{number}")


def fits_sparse_beside_a_file():
    make("/ring", 50 * MIB)[0] = 1
    write_by_path(60 * MIB)
    assert not is_spilled("/ring")


def fits_file_opened_by_path():
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
        file.truncate(1000 * MIB)
        make("/one", MIB)
        assert not os.path.islink(file.name) and not is_spilled("/one")


# These need it.


def together_too_large():
    for count, size in (3, 40 * MIB), (100, MIB), (800, MIB // 8):
        for unlink in "never", "before", "after":

            def work():
                held = []
                for number in range(count):
                    fd = shm_open(f"/{number}", CREATE)
                    if unlink == "before":
                        shm_unlink(f"/{number}")
                    os.ftruncate(fd, size)
                    if unlink == "after":
                        shm_unlink(f"/{number}")
                    held.append(mmap.mmap(fd, size))
                    os.close(fd)
                for memory in held:
                    touch(memory)
                write_by_path(3 * MIB)
                for number in range(count if unlink == "never" else 0):
                    shm_unlink(f"/{number}")

            in_child(work)()
    assert not spilled_files() and not os.listdir("/dev/shm")


def together_after_a_spill():
    touch(make("/large", 70 * MIB))
    held = [make(f"/{number}", MIB) for number in range(70)]
    for memory in held:
        touch(memory)
    assert not is_spilled("/0")
    write_by_path(32 * MIB)


def together_no_longer():
    in_child(lambda: make("/large", 70 * MIB))()
    make("/next", 50 * MIB)
    assert is_spilled("/large") and not is_spilled("/next")


def racers_get_one_memory():
    def work(me):
        for number in range(200):
            make(f"/{number}", 65 * MIB)[me] = 1

    for join in [in_child(lambda: work(me)) for me in range(4)]:
        join()
    for number in range(200):
        assert make(f"/{number}", 65 * MIB)[:4] == bytes([1] * 4), number
        shm_unlink(f"/{number}")
    assert not spilled_files()


def racers_under_another_exec():
    fd = shm_open("/name", CREATE)
    other = "import segments; segments.make('/name', 70 << 20)[0] = 7; print(flush=True); input()"
    with subprocess.Popen(
        ["shmrun", "exec", "-q", "--spill-dir", "/tmp", sys.executable, "-Bc", other],
        cwd=sys.path[0],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as rival:
        rival.stdout.readline()
        os.ftruncate(fd, 70 * MIB)
        assert mmap.mmap(fd, 0)[0] == 7
        rival.communicate(b"\n")


def early_holder_follows():
    """It has the segment before that has a size, and maps it when the name is long gone."""
    for unlink in "before", "after":
        fd = shm_open("/name", CREATE)
        ours, theirs = socket.socketpair()

        def reader():
            theirs.recv(1)
            assert mmap.mmap(fd, 0)[-1] == 7

        join = in_child(reader)
        if unlink == "before":
            shm_unlink("/name")
        os.ftruncate(fd, 70 * MIB)
        if unlink == "after":
            shm_unlink("/name")
        mmap.mmap(fd, 0)[-1] = 7
        ours.send(b"x")
        join()
        assert not spilled_files()


def early_holder_reads_and_writes():
    def read(fd):
        assert os.read(fd, 2) == b"hi"

    def pread(fd):
        assert os.pread(fd, 2, 0) == b"hi"

    for use, result in (
        (read, b"hi"),
        (pread, b"hi"),
        (lambda fd: os.write(fd, b"ho"), b"ho"),
        (lambda fd: os.pwrite(fd, b"a", 1), b"ha"),
    ):
        fd = shm_open("/name", CREATE)
        in_child(lambda: make("/name", 70 * MIB).write(b"hi"))()
        use(fd)
        assert open("/dev/shm/name", "rb").read(2) == result
        shm_unlink("/name")
        assert not spilled_files()


def removed_by_path():
    for remove in (
        os.unlink,
        lambda path: os.unlink("name", dir_fd=os.open("/dev/shm", os.O_RDONLY)),
        lambda path: ctypes.CDLL(None).remove(path.encode()),
    ):
        memory = make("/name", 70 * MIB)
        os.link("/dev/shm/name", "/dev/shm/second", follow_symlinks=False)
        os.unlink("/dev/shm/second")
        assert spilled_files()
        remove("/dev/shm/name")
        assert not spilled_files() and not os.listdir("/dev/shm")
        touch(memory)


def descriptors_keep_their_state():
    fd = shm_open("/name", CREATE, 0o640)
    copy, reader = os.dup(fd), shm_open("/name", os.O_RDONLY)
    os.set_inheritable(fd, True)
    os.lseek(fd, 5, os.SEEK_SET)
    before = os.listdir("/proc/self/fd")
    os.ftruncate(fd, 70 * MIB)
    os.write(fd, b"hi")
    assert os.pread(copy, 2, 5) == os.pread(reader, 2, 5) == b"hi"
    assert os.get_inheritable(fd) and not os.get_inheritable(copy)
    assert fcntl.fcntl(reader, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
    assert os.fstat(fd).st_mode & 0o777 == 0o640
    assert os.listdir("/proc/self/fd") == before
    assert open("/dev/shm/name", "rb").read(7)[5:] == b"hi"


def grows_with_its_contents():
    first = make("/name", MIB)
    first[:2] = b"hi"
    first.resize(100 * MIB)
    touch(memoryview(first)[MIB:])
    second = make("/name", 100 * MIB)
    first[2] = ord("!")
    assert second[:3] == b"hi!"


def grows_after_a_second_open():
    fd = shm_open("/name", CREATE)
    os.ftruncate(fd, MIB)
    address = map_bare(fd, MIB)
    os.close(fd)
    touch(second := make("/name", 100 * MIB))
    ctypes.memset(address, 7, 1)
    assert second[0] == 7


def grows_by_writing():
    for name, write in ("/a", os.write), ("/b", lambda fd, data: os.pwrite(fd, data, 0)):
        fd = shm_open(name, CREATE)
        data = os.urandom(MIB) * 70
        assert write(fd, data) == len(data)
        assert mmap.mmap(shm_open(name, os.O_RDWR), 0)[:] == data


def mapped_before_it_is_sized():
    fd = shm_open("/name", CREATE)
    address = map_bare(fd, 100 * MIB)
    os.ftruncate(fd, 100 * MIB)
    ctypes.memset(address, 7, 100 * MIB)
    assert mmap.mmap(fd, 0)[-1] == 7


def grows_while_shared():
    """It may stay too small, but the two must never see different memory."""
    first = make("/name", MIB)

    def reader():
        while not first[0]:
            time.sleep(0.01)

    join = in_child(reader)
    second = make("/name", 100 * MIB)
    second[0] = 1
    join()
    if os.environ.get("SHMRUN_SPILL_ALL"):
        touch(second)


def lock_survives_the_move():
    """The usual way to let only one process size and fill a segment."""
    for lock in fcntl.flock, fcntl.lockf:

        def work():
            for number in range(50):
                fd = shm_open(f"/{number}", CREATE)
                time.sleep(0.001)
                lock(fd, fcntl.LOCK_EX)
                if not os.fstat(fd).st_size:
                    os.ftruncate(fd, 65 * MIB)
                with mmap.mmap(fd, 0) as memory:
                    count = memory[0]
                    time.sleep(0.001)
                    memory[0] = count + 1
                os.close(fd)

        for join in [in_child(work) for _ in range(4)]:
            join()
        for number in range(50):
            assert make(f"/{number}", 65 * MIB)[0] == 4, (lock, number)
            shm_unlink(f"/{number}")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
