"""Times isofd's CPU back end and Devito side by side, on the same equation, model and threads.

    pip install devito && make && python tools/bench/devito_speed.py

isofd's figure is the whole time loop of isofd-coord, with no skipping. Devito's is its own timer
around its loops, after compiling, with the fastest of several block shapes. The rounds alternate
and the best of each counts. The last fields are compared, to show that both did the same work.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SPACING_M = 10.0
DT_S = 0.001
FREQUENCY_HZ = 15.0
DELAY_S = 0.02
BLOCKS = ((8, 8), (16, 16), (32, 8), (32, 32), (64, 16), (64, 64))
TOLERANCE = 1e-3


class DevitoJob:
    """The job in Devito: walls all round, and a source on the middle node."""

    def __init__(self, velocity: Floats, order: int, steps: int) -> None:
        # Devito reads its environment when it is imported.
        devito = importlib.import_module("devito")
        self.version = str(devito.__version__)
        self.steps = steps
        self.middle = velocity.shape[0] // 2
        extent = tuple((nodes - 1) * SPACING_M for nodes in velocity.shape)
        grid = devito.Grid(shape=velocity.shape, extent=extent)
        self.field = u = devito.TimeFunction(name="u", grid=grid, time_order=2, space_order=order)
        speed = devito.Function(name="speed", grid=grid, space_order=0)
        speed.data[:] = (velocity * DT_S) ** 2

        source = devito.Function(name="source", shape=(steps,), dimensions=(grid.time_dim,))
        phase = (np.pi * FREQUENCY_HZ * (np.arange(steps) * DT_S - DELAY_S)) ** 2
        node = (self.middle,) * 3
        scale = (float(velocity[node]) * DT_S) ** 2 / SPACING_M**3
        source.data[:] = scale * (1 - 2 * phase) * np.exp(-phase)
        fired = u[(grid.stepping_dim + 1, *node)]
        self.operator = devito.Operator(
            [
                devito.Eq(u.forward, 2 * u - u.backward + speed * u.laplace),
                devito.Eq(fired, fired + source),
            ]
        )

    def seconds(self, steps: int, block: tuple[int, int]) -> float:
        self.field.data[:] = 0
        summary = self.operator.apply(
            time_m=0, time_M=steps - 1, x0_blk0_size=block[0], y0_blk0_size=block[1]
        )
        return float(sum(section.time for section in summary.values()))

    def last_plane(self) -> Floats:
        return np.array(self.field.data[self.steps % 3, :, self.middle, :], dtype=np.float32)


def write_job(folder: Path, velocity: Floats, order: int, steps: int, threads: int) -> None:
    middle_m = velocity.shape[0] // 2 * SPACING_M
    np.save(folder / "velocity.npy", velocity)
    job = {
        "grid": {"shape": velocity.shape, "spacing": SPACING_M, "order": order},
        "model": {"velocity": {"file": "velocity.npy"}},
        "time": {"steps": steps, "dt": DT_S},
        "boundary": {"type": "none"},
        "source": {
            "position": [middle_m] * 3,
            "wavelet": {"type": "ricker", "frequency": FREQUENCY_HZ, "delay": DELAY_S},
        },
        "output": {"slices": [{"name": "last", "axis": "y", "at": middle_m, "steps": [steps]}]},
        "run": {"backend": "cpu", "threads": threads, "skip_quiet": False},
    }
    (folder / "run.yaml").write_text(json.dumps(job))


def run_isofd(coordinator: Path, folder: Path, settings: list[str]) -> tuple[float, str]:
    """Returns the seconds of the time loop, and the name of the kernel."""
    command = [str(coordinator), str(folder / "run.yaml"), "--overwrite"]
    for setting in settings:
        command += ["--set", setting]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"isofd-coord ended with status {done.returncode}:\n{done.stderr}")
    report = json.loads((folder / "out" / "report.json").read_text())
    return float(report["loop_seconds"]), str(report["kernel"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    built = Path(__file__).resolve().parents[2] / "build" / "bin" / "isofd-coord"
    parser.add_argument("--coordinator", type=Path, default=built, help="the isofd-coord to time")
    parser.add_argument("--size", type=int, default=512, help="nodes along each axis")
    parser.add_argument("--order", type=int, default=8, choices=(2, 4, 6, 8, 12, 16))
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="passed to isofd-coord"
    )
    arguments = parser.parse_args()
    if min(arguments.steps, arguments.rounds, arguments.threads) < 1 or arguments.size < 64:
        parser.error("steps, rounds and threads must be at least 1, and size at least 64")
    if not arguments.coordinator.is_file():
        parser.error(f"{arguments.coordinator} is not there; run make first")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    size, steps = arguments.size, arguments.steps
    os.environ.update(
        DEVITO_LANGUAGE="openmp", DEVITO_LOGGING="WARNING", OMP_NUM_THREADS=str(arguments.threads)
    )
    velocity = 2000 + 1500 * np.random.default_rng(1).random((size,) * 3, dtype=np.float32)
    try:
        peer = DevitoJob(velocity, arguments.order, steps)
    except ModuleNotFoundError as error:
        sys.exit(f"{error}; install it with: pip install devito")
    block = min(BLOCKS * 2, key=lambda shape: peer.seconds(min(steps, 3), shape))

    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_job(folder, velocity, arguments.order, steps, arguments.threads)
        for _ in range(arguments.rounds):
            ours.append(run_isofd(arguments.coordinator, folder, arguments.set))
            theirs.append(peer.seconds(steps, block))
        plane = np.load(folder / "out" / "shot-0001" / "slice-last.npy")[0]
    wanted = peer.last_plane().astype(np.float64)
    difference = float(np.linalg.norm(plane - wanted) / np.linalg.norm(wanted))

    updates = size**3 * steps / 1e9
    seconds, kernel = min(ours)
    print(f"{size}^3, order {arguments.order}, {steps} steps, {arguments.threads} threads")
    print(f"isofd   {updates / seconds:6.2f} GPt/s  ({kernel})")
    print(f"Devito  {updates / min(theirs):6.2f} GPt/s  ({peer.version}, blocks of {block})")
    print(f"ratio   {min(theirs) / seconds:6.2f}")
    print(f"The last fields differ by {difference:.1e} in relative L2.")
    if not difference < TOLERANCE:
        sys.exit(f"That is over {TOLERANCE}, so the two did not solve the same problem.")


if __name__ == "__main__":
    main()
