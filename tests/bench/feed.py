"""Feed batches through a DataLoader, and print each workload's rate and CPU time as a line of JSON.

Usage: feed.py WORKERS WORKLOAD...; the workload "stream" reads the large file /data/volumes.
"""

from __future__ import annotations

import io
import json
import os
import resource
import sys
import time
from collections.abc import Callable

import numpy
import torch
from PIL import Image

VOLUME = torch.rand(4, 160, 160, 160)
CLIP = torch.randint(0, 255, (16, 3, 256, 256), dtype=torch.uint8)
STORED_BYTES = 4 * 128**3


def make_photo() -> bytes:
    """A JPEG of about the size and detail of one in ImageNet."""
    random = numpy.random.default_rng(0)
    coarse = Image.fromarray(random.integers(0, 255, (47, 63, 3), numpy.uint8))
    smooth = numpy.asarray(coarse.resize((500, 375), Image.BICUBIC), numpy.int16)
    noisy = (smooth + random.integers(-12, 12, smooth.shape)).clip(0, 255).astype(numpy.uint8)
    file = io.BytesIO()
    Image.fromarray(noisy).save(file, "JPEG", quality=90)
    return file.getvalue()


PHOTO = make_photo()


def decode(size: int) -> torch.Tensor:
    image = Image.open(io.BytesIO(PHOTO)).convert("RGB").resize((size, size), Image.BILINEAR, (30, 20, 430, 340))
    return torch.from_numpy(numpy.array(image)).permute(2, 0, 1).contiguous().float().div_(255)


def read_volume(index: int) -> torch.Tensor:
    offset = index % (os.path.getsize("/data/volumes") // STORED_BYTES) * STORED_BYTES
    stored = numpy.fromfile("/data/volumes", numpy.uint8, STORED_BYTES, offset=offset)
    return torch.from_numpy(stored).view(4, 128, 128, 128).float()


# How to make a sample, the samples in a batch, and the batches in a run.
WORKLOADS: dict[str, tuple[Callable[[int], torch.Tensor], int, int]] = {
    "jpeg224": (lambda _: decode(224), 64, 24),
    "jpeg640": (lambda _: decode(640), 16, 30),
    "clip": (lambda _: CLIP[:, :, 16:240, 16:240].float().div_(255), 8, 40),
    "volume": (lambda _: VOLUME[:, 16:144, 16:144, 16:144], 2, 60),
    "tokens": (lambda _: torch.arange(2048), 16, 1500),
    "stream": (read_volume, 2, 200),
}


class Samples(torch.utils.data.Dataset):
    def __init__(self, workload: str) -> None:
        self.workload = workload

    def __len__(self) -> int:
        _, batch, batches = WORKLOADS[self.workload]
        return batch * batches

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return WORKLOADS[self.workload][0](index), index


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(workload: str, workers: int) -> dict[str, object]:
    samples = Samples(workload)
    # Forked workers are this process's children, so their time counts.
    loader = torch.utils.data.DataLoader(
        samples, WORKLOADS[workload][1], num_workers=workers, multiprocessing_context="fork" if workers else None
    )
    start, used, staging = time.monotonic(), cpu_seconds(), None
    for batch, _ in loader:
        # As the copy to pinned memory would.
        staging = torch.empty_like(batch) if staging is None else staging
        staging.copy_(batch)
    return {
        "workload": workload,
        "per_second": len(samples) / (time.monotonic() - start),
        "cpu_ms": 1000 * (cpu_seconds() - used) / len(samples),
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in sys.argv[2:]:
        print(json.dumps(measure(name, int(sys.argv[1]))), flush=True)
