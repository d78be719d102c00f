#!/usr/bin/env python3
"""Feed a slow consumer from MXNet's Gluon DataLoader with its default settings."""

from __future__ import annotations

import mxnet
import numpy as np

import common


def main() -> None:
    options = common.loader_options(__doc__)
    common.set_deadline(options.deadline)
    sample = (np.ones(options.sample_shape, np.float32),) * options.tensors
    samples = mxnet.gluon.data.SimpleDataset([sample] * common.sample_count(options))
    loader = mxnet.gluon.data.DataLoader(
        samples, batch_size=options.batch_size, num_workers=options.num_workers
    )
    common.consume(loader, options.steps, options.keep)
    common.finish_loader(mxnet.__version__, options)


if __name__ == "__main__":
    main()
