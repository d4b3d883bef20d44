"""Jobs for timing isofd-coord, and running them."""

import itertools
import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Job = dict[str, Any]

SPACING = 10.0
ROOT = Path(__file__).resolve().parents[2]
DEFAULT_COORD = ROOT / "build" / "bin" / "isofd-coord"
EXAMPLES = ROOT / "config" / "examples"


@dataclass(frozen=True)
class Outcome:
    report: dict[str, Any]
    wall_seconds: float
    folder: Path


def random_velocity(folder: Path, shape: tuple[int, ...]) -> Job:
    """A raw file whose velocity differs from cell to cell, between 2000 and 4000 m/s."""
    path = folder / ("x".join(map(str, shape)) + ".bin")
    if not path.exists():
        generator = np.random.default_rng(1)
        with path.open("wb") as file:
            for _ in range(shape[0]):
                (2000 + 2000 * generator.random(shape[1:], dtype=np.float32)).tofile(file)
    return {"file": str(path), "format": "raw", "axes": "xyz" if len(shape) == 3 else "xz"}


def busy_job(folder: Path, shape: tuple[int, ...], steps: int) -> Job:
    """Hard walls and no skipping. Five sources an axis leave no cell at zero for long."""
    gaps = [SPACING * (nodes // 5) for nodes in shape]
    offsets = itertools.product(*([gap * i for i in range(5)] for gap in gaps))
    return {
        "grid": {"shape": list(shape), "spacing": SPACING},
        "model": {"velocity": random_velocity(folder, shape)},
        "time": {"steps": steps},
        "boundary": {"type": "none"},
        "source": {
            "position": [gap / 2 for gap in gaps],
            "array": [list(offset) for offset in offsets],
            "wavelet": {"type": "ricker", "frequency": 12},
        },
        "run": {"skip_quiet": False, "checkpoint_interval": 0},
    }


def carpet(shape: tuple[int, ...], counts: list[int]) -> list[Job]:
    """Receivers between the nodes, over the whole grid at one depth."""
    first = [3.0] * (len(shape) - 1) + [53.0]
    last = [SPACING * (nodes - 1) - 3 for nodes in shape[:-1]] + [53.0]
    if len(shape) == 2:
        return [{"line": {"from": first, "to": last, "count": counts[0]}}]
    return [{"grid": {"from": first, "to": last, "count": counts}}]


def run(coord: Path, folder: Path, job: Job | Path, settings: Job, name: str = "out") -> Outcome:
    """Runs a job or a run file into `folder / name`, with each of `settings` given by --set."""
    if isinstance(job, Path):
        path = job
    else:
        path = folder / "run.yaml"
        path.write_text(json.dumps(job))
    command = [str(coord.resolve()), str(path), "--overwrite"]
    for key, value in {**settings, "output.directory": str(folder / name)}.items():
        command += ["--set", f"{key}={json.dumps(value)}"]
    began = time.monotonic()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    wall_seconds = time.monotonic() - began
    if result.returncode != 0:
        raise SystemExit(f"isofd-coord ended with status {result.returncode}:\n{result.stderr}")
    report = json.loads((folder / name / "report.json").read_text())
    return Outcome(report, wall_seconds, folder / name)
