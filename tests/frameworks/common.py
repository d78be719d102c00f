"""What the framework jobs share: options, a deadline and a slow consumer."""

from __future__ import annotations

import argparse
import faulthandler
import json
import math
import mmap
import os
import time
from collections.abc import Iterable
from pathlib import Path

FLOAT32_BYTES = 4
QUIET_SECONDS = 0.3


def positive(text: str) -> int:
    value = int(text)
    if value < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return value


def shape(text: str) -> tuple[int, ...]:
    return tuple(positive(extent) for extent in text.split("x"))


def job_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--deadline", type=positive, default=120, help="seconds before giving up")
    return parser


def loader_options(description: str | None) -> argparse.Namespace:
    parser = job_parser(description)
    parser.add_argument("--num-workers", type=positive, default=2)
    parser.add_argument("--batch-size", type=positive, default=16)
    parser.add_argument("--sample-shape", type=shape, default="3x224x224", help="of float32")
    parser.add_argument("--tensors", type=positive, default=1, help="of that shape, per sample")
    parser.add_argument("--keep", type=int, default=0, help="past batches to hold on to")
    parser.add_argument("--steps", type=positive, default=6, help="batches to consume")
    return parser.parse_args()


def sample_count(options: argparse.Namespace) -> int:
    """Enough samples that prefetching is still at full depth on the last step."""
    return int((options.steps + 4 * options.num_workers + 4) * options.batch_size)


def set_deadline(seconds: int) -> None:
    """Exit with status 1 after this long, even if native code holds the interpreter's lock."""
    faulthandler.dump_traceback_later(seconds, exit=True)


def paged(size: int) -> int:
    return math.ceil(size / mmap.PAGESIZE) * mmap.PAGESIZE


def shm_used() -> int:
    """Bytes in use on /dev/shm, unlinked files included."""
    stats = os.statvfs("/dev/shm")
    return (stats.f_blocks - stats.f_bfree) * stats.f_frsize


def workers_busy() -> bool:
    """Whether any thread of a child process is runnable."""
    try:
        return any(
            stat.read_text().rpartition(") ")[2].startswith("R")
            for children in Path("/proc/self/task").glob("*/children")
            for pid in children.read_text().split()
            for stat in Path("/proc", pid, "task").glob("*/stat")
        )
    except OSError:  # a thread has ended, or the job has no descriptor to spare
        return False


def wait_for_full_queues() -> None:
    """Be the slowest possible consumer: return once the workers have nothing left to do."""
    used, quiet_since = shm_used(), time.monotonic()
    while time.monotonic() - quiet_since < QUIET_SECONDS:
        time.sleep(0.03)
        previous, used = used, shm_used()
        if used != previous or workers_busy():
            quiet_since = time.monotonic()


def consume(loader: Iterable[object], steps: int, keep: int = 0) -> None:
    """Take `steps` batches slowly, as a training loop would, holding the first `keep`."""
    kept = []
    for step, batch in enumerate(loader, 1):
        if step <= keep:
            kept.append(batch)
        wait_for_full_queues()
        if step == steps:
            return
    raise SystemExit(f"the loader ended before step {steps}")


def finish(**facts: object) -> None:
    """Print the facts for measure.py as one line of JSON, then `finished`."""
    print(json.dumps(facts))
    print("finished", flush=True)


def finish_loader(version: str, options: argparse.Namespace) -> None:
    tensor_bytes = options.batch_size * math.prod(options.sample_shape) * FLOAT32_BYTES
    finish(
        version=version,
        workers=options.num_workers,
        batch_size=options.batch_size,
        sample_shape="x".join(map(str, options.sample_shape)),
        batch_paged_bytes=options.tensors * paged(tensor_bytes),
        tensors_per_batch=options.tensors,
    )
