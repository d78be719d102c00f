#!/usr/bin/env python3
"""Feed a slow consumer from a paddle.io.DataLoader with its default settings."""

from __future__ import annotations

import numpy as np
import paddle

import common


class Samples(paddle.io.Dataset):
    def __init__(self, count: int, shape: tuple[int, ...], tensors: int) -> None:
        super().__init__()
        self.count = count
        self.sample = (np.ones(shape, np.float32),) * tensors

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[np.ndarray, ...]:
        return self.sample


def main() -> None:
    options = common.loader_options(__doc__)
    common.set_deadline(options.deadline)
    samples = Samples(common.sample_count(options), options.sample_shape, options.tensors)
    loader = paddle.io.DataLoader(
        samples, batch_size=options.batch_size, num_workers=options.num_workers
    )
    common.consume(loader, options.steps, options.keep)
    common.finish_loader(paddle.__version__, options)


if __name__ == "__main__":
    main()
