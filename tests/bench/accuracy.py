#!/usr/bin/env python3
"""Compare the need that `shmrun plan` works out with the peaks in tests/data, and print JSON."""

from __future__ import annotations

import csv
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Row = dict[str, str]
DATA = Path(__file__).resolve().parent.parent / "data"
SHMRUN = Path(os.environ.get("SHMRUN_BUILD", "."), "shmrun").resolve()


def rows(name: str) -> list[Row]:
    found = list(csv.DictReader((DATA / name).read_text().splitlines()))
    if not found:
        raise SystemExit(f"no rows in {DATA / name}")
    return found


def plan(memory: str = "1T", **hints: object) -> Any:
    options = [f"--{name.replace('_', '-')}={value}" for name, value in hints.items()]
    with tempfile.TemporaryDirectory() as work:
        empty_policy = Path(work, "policy")
        empty_policy.touch(0o644)
        command = [SHMRUN, "plan", "--json", "--policy", empty_policy, "--host-memory", memory]
        return json.loads(subprocess.run([*command, *options], check=True, stdout=subprocess.PIPE).stdout)


def compare(pairs: list[tuple[Row, Any]]) -> dict[str, object]:
    ratios = [got["shm"]["need_bytes"] / int(row["peak_shm_bytes"]) for row, got in pairs]
    return {
        "rows": len(pairs),
        "median_shm_ratio": round(statistics.median(ratios), 2),
        "unbounded": [
            row
            for (row, got), ratio in zip(pairs, ratios)
            if ratio < 1
            or got["nofile"]["need"] < int(row["peak_fds"])
            or got["max_map_count"]["need"] < int(row["peak_maps"])
        ],
    }


def torch_plan(row: Row) -> Any:
    return plan(
        **{name: row[name] for name in ("ranks", "loaders", "workers", "prefetch", "keep")},
        batch_bytes=row["batch_paged_bytes"],
        tensors_per_batch=row["storages_per_batch"],
    )


def framework_plan(row: Row) -> Any:
    return plan(
        profile=row["framework"],
        loaders=1,
        workers=row["workers"],
        batch_bytes=row["batch_paged_bytes"],
        tensors_per_batch=row["tensors_per_batch"],
    )


def main() -> None:
    calibration = rows("calibration.csv")
    traps = [row for row in calibration if row["group"] == "trap"]
    default_size = plan()["shm"]["size_bytes"]
    report = {
        "pytorch": compare([(row, torch_plan(row)) for row in calibration if row not in traps]),
        "pytorch traps": {
            "rows": len(traps),
            "unbounded": [row for row in traps if int(row["peak_shm_bytes"]) > default_size],
        },
    }
    measured = rows("frameworks.csv")
    for name in sorted({row["framework"] for row in measured}):
        own = [row for row in measured if row["framework"] == name]
        report[name] = compare([(row, framework_plan(row)) for row in own])
    # Ray's store is reserved whole, wherever it fits, so its size is the peak to bound.
    defaults = [row for row in rows("ray.csv") if (row["store_percent"], row["requested_bytes"]) == ("30", "0")]
    stores = [{**row, "peak_shm_bytes": row["store_bytes"]} for row in defaults]
    report["ray"] = compare([(row, plan(row["memory_bytes"], profile="ray")) for row in stores])
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
