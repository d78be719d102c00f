#!/usr/bin/env python3
"""Drive the train and validation loaders of a default YOLO run, built as on a GPU host.

The real trainer sets everything up from a model yaml and generated images; only the network's
passes are left out. The images are square, which makes validation batches their largest.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import common

CORES = 256


def parse_options() -> argparse.Namespace:
    parser = common.job_parser(__doc__)
    parser.add_argument("--workers", type=common.positive, default=8)
    parser.add_argument("--batch", type=common.positive, default=16)
    parser.add_argument("--imgsz", type=common.positive, default=640)
    parser.add_argument("--steps", type=common.positive, default=3, help="batches per pass")
    return parser.parse_args()


def stay_offline(root: Path) -> None:
    """Keep Ultralytics from the network and the user's home. It reads these on import."""
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(root))
    (root / "Ultralytics").mkdir()
    (root / "Ultralytics/Arial.ttf").touch()  # downloaded if missing; only plots read it


def write_dataset(root: Path, count: int, size: int) -> Path:
    from PIL import Image

    image = root / "image.jpg"
    Image.new("RGB", (size, size), "teal").save(image)
    (root / "images").mkdir()
    (root / "labels").mkdir()
    for index in range(count):
        os.link(image, root / f"images/{index}.jpg")
        (root / f"labels/{index}.txt").write_text("0 0.3 0.3 0.2 0.2\n0 0.6 0.6 0.4 0.4\n")
    description = root / "data.yaml"
    description.write_text(f"path: {root}\ntrain: images\nval: images\nnames: [box]\n")
    return description


def build_trainer(root: Path, options: argparse.Namespace) -> Any:
    from ultralytics.models.yolo.detect import DetectionTrainer

    # A loader gets no more workers than it has batches, and validation doubles both.
    count = max(4 * options.workers, 2 * options.steps) * options.batch
    trainer = DetectionTrainer(
        overrides={
            "model": "yolo11n.yaml",
            "data": str(write_dataset(root, count, options.imgsz)),
            "project": str(root),
            "batch": options.batch,
            "imgsz": options.imgsz,
            "device": "cpu",
            "plots": False,
        }
    )
    # Undo what a small CPU host changes: no workers, and no more of them than cores.
    trainer.args.workers = options.workers
    with mock.patch("os.cpu_count", return_value=CORES):
        trainer._setup_train()
    return trainer


def run(root: Path, options: argparse.Namespace) -> None:
    import torch
    import ultralytics

    trainer = build_trainer(root, options)
    train, validation = trainer.train_loader, trainer.test_loader
    common.consume(train, options.steps)
    # The trainer's loop variable holds its last batch while validation runs.
    batch = next(iter(train))
    common.consume(validation, options.steps)
    common.consume(train, options.steps)
    for loader in (train, validation):
        print(f"batch {loader.batch_size}, workers {loader.num_workers}, ", end="")
        print(f"prefetch {loader.prefetch_factor}")
    tensors = [value for value in batch.values() if isinstance(value, torch.Tensor)]
    common.finish(
        version=ultralytics.__version__,
        workers=train.num_workers,
        batch_size=train.batch_size,
        sample_shape="x".join(map(str, batch["img"].shape[1:])) + ":uint8",
        batch_paged_bytes=sum(common.paged(tensor.nbytes) for tensor in tensors),
        tensors_per_batch=len(tensors),
    )


def main() -> None:
    options = parse_options()
    common.set_deadline(options.deadline)
    with tempfile.TemporaryDirectory() as directory:
        stay_offline(Path(directory))
        run(Path(directory), options)


if __name__ == "__main__":
    main()
