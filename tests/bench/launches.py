#!/usr/bin/env python3
"""Plan the public launches in tests/data with no hints, and print as JSON how many get enough.

Usage: launches.py [POLICY]
"""

from __future__ import annotations

import csv
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Row = dict[str, Any]
DATA = Path(__file__).resolve().parent.parent / "data"
SHMRUN = Path(os.environ.get("SHMRUN_BUILD", "."), "shmrun").resolve()
PAGE = 4096
NODES = {"nvidia": "/dev/nvidia", "neuron": "/dev/neuron", "tpu": "/dev/accel", "gaudi": "/dev/accel/accel"}
CONFIGS = {"pod": "cri-containerd16-pod", "podman": "podman4-default"}
DEFAULT_SHM = 64 << 20


def plan(work: Path, row: Row, *words: str) -> Any:
    host = ["--host-memory", str(row["host_memory"]), "--host-gpus", str(row["host_gpus"])]
    command = [str(SHMRUN), "plan", "--json", "--policy", str(work / "policy"), *host, *words]
    environment = {**os.environ, "DOCKER_HOST": f"unix://{work}/no-daemon"}
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment).stdout)


def plan_as_hook(work: Path, row: Row) -> Any:
    """Plan for a config.json of the row's engine, with its image, command, variables, devices and limit."""
    name = CONFIGS.get(row["kind"], "docker20-privileged" if row.get("privileged") else "docker20-default")
    config = json.loads((DATA / f"oci-configs/{name}.json").read_text())
    nodes = row.get("devices") or [f"{NODES[row['accelerator']]}{n}" for n in range(row["gpus"])]
    # Docker and podman keep the image's name in files of their own, which the hook reads.
    config.setdefault("annotations", {})["io.kubernetes.cri.image-name"] = row["image"] or ""
    config["process"]["args"] = row["args"]
    config["process"]["env"] = [f"{name}={value}" for name, value in row["env"].items()]
    config["linux"]["devices"] = [{"path": path} for path in nodes]
    config["linux"]["resources"]["devices"] = [{"allow": bool(row.get("privileged"))}]
    config["linux"]["resources"]["memory"] = {"limit": row["memory_limit"]}
    del config["linux"]["cgroupsPath"]
    (work / "config.json").write_text(json.dumps(config))
    return plan(work, row, "--bundle", str(work))


def enough_for(row: Row) -> int:
    """The author's number; or, where the author set no bound, the job's whole share."""
    if row["author_size"] != "unbounded":
        return int(row["author_size"])
    if row["memory_limit"] and row["memory_limit"] < row["host_memory"]:
        return int(row["memory_limit"] * 90 // 100 // PAGE * PAGE)
    part = min(1, max(row["gpus"], 1) / max(row["host_gpus"], 1))
    return int(row["host_memory"] // 2 // PAGE * PAGE * part)


def is_enough(size: int, report: Row) -> bool:
    return size > int(report["failed_bytes"]) and size >= int(report["enough_bytes"])


def summary(rows: list[Row], missed: list[str]) -> dict[str, object]:
    if not rows:
        raise SystemExit(f"a file in {DATA} has no rows")
    return {"rows": len(rows), "missed": missed}


def measure(work: Path) -> dict[str, object]:
    lines = [line for path in sorted(DATA.glob("launches*.jsonl")) for line in path.read_text().splitlines()]
    launches = [row | {"plan": plan_as_hook(work, row)} for row in map(json.loads, lines)]
    jobs = [row for row in launches if row["expect"] == "size" and row.get("author_size")]
    enlarged = [row | {"got": row["plan"]["shm"]["size_bytes"]} for row in jobs]
    others = [row for row in launches if row["expect"] == "leave"]
    reports = list(csv.DictReader((DATA / "sizes.csv").read_text().splitlines()))
    sizes = [plan(work, row, *shlex.split(row["command"]))["shm"]["size_bytes"] for row in reports]
    return {
        "above_default": summary(enlarged, [row["id"] for row in enlarged if row["got"] <= DEFAULT_SHM]),
        "near_author": summary(enlarged, [row["id"] for row in enlarged if row["got"] < 0.85 * enough_for(row)]),
        "left_alone": summary(others, [row["id"] for row in others if row["plan"]["shm"]["action"] != "skip"]),
        "reports": summary(reports, [row["source"] for row, size in zip(reports, sizes) if not is_enough(size, row)]),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        policy = Path(work, "policy")
        policy.write_text(Path(sys.argv[1]).read_text() if sys.argv[1:] else "")
        policy.chmod(0o644)
        print(json.dumps(measure(Path(work)), indent=2))


if __name__ == "__main__":
    main()
