#!/usr/bin/env python3
"""Start Ray on loopback, put objects in its store, and report the store's size and place.

A refusal to start for lack of shm is a result too: store_location is then "refused".
"""

from __future__ import annotations

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import common

MIB = 1 << 20
OBJECT_BYTES = 64 * MIB


def parse_options() -> argparse.Namespace:
    parser = common.job_parser(__doc__)
    parser.add_argument("--objects", type=common.positive, default=8, help="of 64 MiB each")
    parser.add_argument("--store-mib", type=common.positive, help="object_store_memory")
    parser.add_argument("--store-percent", type=common.positive, default=30, help="of free memory")
    return parser.parse_args()


def stay_offline(home: Path) -> None:
    """Keep Ray to loopback. It reads these on import."""
    os.environ.update(
        HOME=str(home), RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"
    )
    # Without this file Ray queries cloud metadata services, even with usage stats off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")


def use_store(requested: int | None, objects: int) -> dict[str, object]:
    import numpy as np
    import ray

    try:
        ray.init(address="local", include_dashboard=False, object_store_memory=requested)
    except ValueError as error:
        if "exceeds /dev/shm size" not in str(error):
            raise
        print(f"ValueError: {error}")
        return {"store_location": "refused", "store_bytes": 0, "put_bytes": 0}
    array = np.ones(OBJECT_BYTES, np.uint8)
    references = [ray.put(array) for _ in range(objects)]
    common.wait_for_full_queues()
    on_shm = "/dev/shm/plasma" in Path("/proc/self/maps").read_text()
    size = int(ray.cluster_resources()["object_store_memory"])
    ray.shutdown()
    return {
        "store_location": "shm" if on_shm else "tmp",
        "store_bytes": size,
        "put_bytes": len(references) * OBJECT_BYTES,
    }


def run(options: argparse.Namespace) -> None:
    import ray

    requested = options.store_mib * MIB if options.store_mib else None
    common.finish(
        version=ray.__version__,
        cpus=os.cpu_count(),
        memory_bytes=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        shm_bytes=shutil.disk_usage("/dev/shm").total,
        store_percent=options.store_percent,
        requested_bytes=requested or 0,
        **use_store(requested, options.objects),
    )


def main() -> None:
    options = parse_options()
    common.set_deadline(options.deadline)
    os.environ["RAY_DEFAULT_OBJECT_STORE_MEMORY_PROPORTION"] = str(options.store_percent / 100)
    with tempfile.TemporaryDirectory() as home:
        stay_offline(Path(home))
        run(options)


if __name__ == "__main__":
    main()
