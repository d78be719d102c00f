"""loader.py WORKERS SECONDS BATCH_SIZE: prints the samples a second that a DataLoader gives.

A sample is a random crop of a stored image, flipped and normalised. Nothing is decoded, and the
consumer only reads each batch once, so passing batches is a far larger part than in a real job.
"""

from __future__ import annotations

import random
import sys
import time

import torch
from torch.utils.data import DataLoader, Dataset

WARM_UP_BATCHES = 10


class Images(Dataset[torch.Tensor]):
    def __init__(self) -> None:
        self.stored = torch.randint(256, (64, 3, 256, 256), dtype=torch.uint8)

    def __len__(self) -> int:
        return 1 << 30

    def __getitem__(self, index: int) -> torch.Tensor:
        top, left = random.randrange(32), random.randrange(32)
        crop = self.stored[index % len(self.stored), :, top : top + 224, left : left + 224]
        return crop.flip(2).float().sub_(114).div_(58)


def main() -> None:
    workers, seconds, batch_size = map(int, sys.argv[1:])
    torch.set_num_threads(1)
    batches = iter(DataLoader(Images(), batch_size, num_workers=workers))
    for _ in range(WARM_UP_BATCHES):
        next(batches)
    start, count = time.monotonic(), 0
    while (elapsed := time.monotonic() - start) < seconds:
        next(batches).sum()
        count += batch_size
    print(round(count / elapsed))


if __name__ == "__main__":
    main()
