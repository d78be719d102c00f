#!/usr/bin/env python3
"""Measure the peak shm, descriptors and mappings of real frameworks.

    measure.py run [--shm SIZE] [--nofile N] FRAMEWORK [JOB OPTION...]
    measure.py regenerate [FRAMEWORK...]

`run` shows one job's output, then its peaks as JSON, and exits 1 if the job failed.
`regenerate` replaces those frameworks' rows in tests/data/frameworks.csv and ray.csv.

Needs root, and the environments that install.sh creates. Each job gets its own mount, PID
and network namespaces: a fresh /dev/shm, only loopback, and no process that outlives it.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import common

Row = dict[str, Any]

HERE = Path(__file__).resolve().parent
DATA = HERE.parent / "data"
CACHE = Path(os.environ.get("SHMRUN_TEST_CACHE") or "/var/cache/shmrun-tests")
FRAMEWORKS = ["paddle", "mxnet", "ultralytics", "ray"]
UNSHARE = ["unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
AMPLE_SHM = "8g"

PEAKS = ["peak_shm_bytes", "peak_fds", "peak_maps"]
LOADER_COLUMNS = [
    "framework", "version", "workers", "batch_size", "sample_shape", "batch_paged_bytes",
    "tensors_per_batch", *PEAKS,
]  # fmt: skip
RAY_COLUMNS = [
    "version", "cpus", "memory_bytes", "shm_bytes", "store_percent", "requested_bytes",
    "store_location", "store_bytes", "put_bytes", *PEAKS,
]  # fmt: skip

# Workers, batch size, sample shape, tensors per sample.
LOADER_CASES = [
    (1, 64, "3x224x224", 1),
    (2, 64, "3x224x224", 1),
    (4, 64, "3x224x224", 1),
    (8, 64, "3x224x224", 1),
    (16, 16, "3x224x224", 1),
    (2, 256, "3x224x224", 1),
    (4, 16, "3x224x224", 4),
    (8, 32, "512", 3),
    (1, 8, "16", 200),
    (4, 8, "16", 200),
    (8, 8, "16", 100),
    (16, 1, "1", 1),
]
# Workers, batch size, image size. The last is Ultralytics' default.
ULTRALYTICS_CASES = [
    (1, 4, 320),
    (2, 4, 320),
    (4, 4, 320),
    (8, 2, 320),
    (1, 16, 320),
    (2, 32, 160),
    (4, 8, 160),
    (2, 4, 640),
    (1, 2, 1280),
    (8, 16, 640),
]
# Size of /dev/shm, job options. A share above Ray's 30% stands in for a host with more memory.
RAY_CASES = [
    ("64m", ""),
    ("1g", ""),
    ("4g", ""),
    ("8g", ""),
    ("16g", ""),
    ("64m", "--store-percent 70"),
    ("8g", "--store-percent 70"),
    ("10g", "--store-percent 70"),
    ("12g", "--store-percent 70"),
    ("1g", "--store-mib 2048"),
    ("8g", "--store-mib 12288"),
]


def process_usage() -> Iterator[tuple[int, int]]:
    """The descriptors and mappings of every other process in this PID namespace."""
    for process in Path("/proc").glob("[0-9]*"):
        if int(process.name) == os.getpid():
            continue
        try:
            yield len(os.listdir(process / "fd")), (process / "maps").read_bytes().count(b"\n")
        except OSError:  # it has exited
            continue


def watch(job: subprocess.Popen[bytes]) -> Row:
    shm = fds = maps = 0
    next_scan = 0.0
    while job.poll() is None:
        shm = max(shm, common.shm_used())
        started = time.monotonic()
        if started >= next_scan:
            for process_fds, process_maps in process_usage():
                fds, maps = max(fds, process_fds), max(maps, process_maps)
            # Scans are slow and shm peaks are brief, so scan for a fifth of the time at most.
            next_scan = started + max(0.03, 5 * (time.monotonic() - started))
        time.sleep(0.001)
    return dict(zip(PEAKS, (shm, fds, maps)))


def run_isolated(options: argparse.Namespace) -> int:
    """The body of `run`, as the first process of the new namespaces."""
    mount = ["mount", "-t", "tmpfs", "-o", f"size={options.shm}", "shm", "/dev/shm"]
    subprocess.run(mount, check=True)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (options.nofile or hard, hard))
    python = CACHE / options.framework / "bin/python"
    command = [python, "-B", HERE / f"{options.framework}_job.py", *options.job_options]
    with tempfile.TemporaryDirectory() as home:
        job = subprocess.Popen(command, cwd=home, env={**os.environ, "HOME": home, "TMPDIR": home})
        print(json.dumps(watch(job)), flush=True)
    return 1 if job.returncode else 0


def measure(framework: str, job_options: str, shm: str = AMPLE_SHM) -> Row:
    """Run one job that must succeed, and return its facts and peaks."""
    arguments = ["run", "--shm", shm, framework, *job_options.split()]
    print(*arguments, file=sys.stderr)
    result = subprocess.run(
        [sys.executable, __file__, *arguments], capture_output=True, text=True, check=False
    )
    if result.returncode:
        sys.exit(f"{result.stdout}{result.stderr}the job failed; its table is unchanged")
    row: Row = {"framework": framework}
    for line in result.stdout.splitlines():
        if line.startswith('{"'):
            row.update(json.loads(line))
    return row


def measure_cases(framework: str) -> list[Row]:
    if framework == "ray":
        return [measure(framework, job_options, shm) for shm, job_options in RAY_CASES]
    if framework == "ultralytics":
        template = "--workers {} --batch {} --imgsz {} --deadline 600"
        return [measure(framework, template.format(*case)) for case in ULTRALYTICS_CASES]
    template = "--num-workers {} --batch-size {} --sample-shape {} --tensors {}"
    return [measure(framework, template.format(*case)) for case in LOADER_CASES]


def write_table(path: Path, columns: list[str], rows: Iterable[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def regenerate(framework: str) -> None:
    rows = measure_cases(framework)
    if framework == "ray":
        write_table(DATA / "ray.csv", RAY_COLUMNS, rows)
        return
    path = DATA / "frameworks.csv"
    if path.exists():
        old_rows = csv.DictReader(path.read_text().splitlines())
        rows += [row for row in old_rows if row["framework"] != framework]
    rows.sort(key=lambda row: FRAMEWORKS.index(row["framework"]))
    write_table(path, LOADER_COLUMNS, rows)


def installed(framework: str) -> str:
    if framework not in FRAMEWORKS:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(FRAMEWORKS)}")
    if not (CACHE / framework / "bin/python").exists():
        raise argparse.ArgumentTypeError(f"first run {HERE}/install.sh {framework}")
    return framework


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    verbs = parser.add_subparsers(dest="verb", required=True)
    run = verbs.add_parser("run")
    run.add_argument("--shm", default=AMPLE_SHM, help="tmpfs size, such as 64m")
    run.add_argument("--nofile", type=common.positive, help="soft limit; default: the hard one")
    run.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    run.add_argument("framework", type=installed)
    run.add_argument("job_options", nargs=argparse.REMAINDER)
    verbs.add_parser("regenerate").add_argument("frameworks", nargs="*", type=installed)
    options = parser.parse_args()

    if options.verb == "regenerate":
        for framework in options.frameworks or FRAMEWORKS:
            regenerate(framework)
        return 0
    if options.isolated and os.getpid() == 1:
        return run_isolated(options)
    os.execvp(UNSHARE[0], [*UNSHARE, sys.executable, __file__, "run", "--isolated", *sys.argv[2:]])


if __name__ == "__main__":
    sys.exit(main())
