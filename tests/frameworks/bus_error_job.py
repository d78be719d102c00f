#!/usr/bin/env python3
"""A DataLoader whose workers fill shared memory that was sized but not reserved.

PyTorch once made every batch that way, and Python's shared_memory still does. On a full
/dev/shm the first write to a missing page kills the worker with SIGBUS.
"""

from __future__ import annotations

from multiprocessing.shared_memory import SharedMemory

import numpy as np
from torch.utils.data import DataLoader, Dataset

import common

SAMPLE_BYTES = 100 << 20


class Samples(Dataset):
    def __len__(self) -> int:
        return 4

    def __getitem__(self, index: int) -> int:
        memory = SharedMemory(create=True, size=SAMPLE_BYTES)
        memory.unlink()
        np.frombuffer(memory.buf, np.uint8).fill(1)
        return index


def main() -> None:
    common.set_deadline(common.job_parser(__doc__).parse_args().deadline)
    common.finish(batches=sum(1 for _ in DataLoader(Samples(), num_workers=2)))


if __name__ == "__main__":
    main()
