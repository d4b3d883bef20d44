"""Times isofd's CPU back end and Devito side by side, on the same equation, model and threads.

    pip install devito && make && python tools/bench/devito_speed.py

isofd's figure is the whole time loop of isofd-coord, with no skipping. Devito's is its own timer
around its loops, after compiling, with the fastest of several block shapes. The rounds alternate
and the best of each counts. The last fields are compared, to show that both did the same work.

With --layer, both also record 64 x 64 receivers between the nodes, and absorb in that many cells
on every side: isofd with its PML, and Devito with the sponge of its seismic examples. The fields
then agree only until the wave reaches the layers.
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
from typing import Any

import numpy as np
from numpy.typing import NDArray
from runs import carpet

Floats = NDArray[np.float32]

SPACING_M = 10.0
DT_S = 0.001
FREQUENCY_HZ = 15.0
DELAY_S = 0.02
BLOCKS = ((8, 8), (16, 16), (32, 8), (32, 32), (64, 16), (64, 64))
RECEIVERS = [64, 64]
TOLERANCE = 1e-3


def sponge(size: int, layer: int) -> Floats:
    """Each cell's damping in one step, which grows with the square of its depth in each layer."""
    nodes = np.arange(size, dtype=np.float32)
    depth = np.maximum(np.maximum(layer - nodes, nodes - (size - 1 - layer)), 0) / layer
    profile = 0.05 * depth**2
    return np.asarray(profile[:, None, None] + profile[:, None] + profile, dtype=np.float32)


def receiver_positions(shape: tuple[int, ...]) -> Floats:
    grid = carpet(shape, RECEIVERS)[0]["grid"]
    lines = map(np.linspace, grid["from"], grid["to"], [*RECEIVERS, 1])
    return np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1, dtype=np.float32).reshape(-1, 3)


class DevitoJob:
    """The job in Devito: walls or a sponge all round, and a source on the middle node."""

    def __init__(self, velocity: Floats, order: int, steps: int, layer: int) -> None:
        # Devito reads its environment when it is imported.
        devito = importlib.import_module("devito")
        self.version = str(devito.__version__)
        self.steps = steps
        self.middle = velocity.shape[0] // 2 + layer
        self.window = slice(layer, layer + velocity.shape[0])
        positions = receiver_positions(velocity.shape) + layer * SPACING_M
        velocity = np.pad(velocity, layer, mode="edge")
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
        update = 2 * u - u.backward + speed * u.laplace
        recording: list[Any] = []
        if layer > 0:
            damping = devito.Function(name="damping", grid=grid, space_order=0)
            damping.data[:] = sponge(velocity.shape[0], layer)
            update = (update + damping * u) / (1 + damping)
            receivers = devito.SparseTimeFunction(
                name="receivers", grid=grid, npoint=len(positions), nt=steps, coordinates=positions
            )
            recording.append(receivers.interpolate(u))
        self.operator = devito.Operator(
            [devito.Eq(u.forward, update), devito.Eq(fired, fired + source), *recording]
        )

    def come_to_rest(self) -> None:
        self.field.data[:] = 0

    def seconds(self, steps: int, block: tuple[int, int]) -> float:
        summary = self.operator.apply(
            time_m=0, time_M=steps - 1, x0_blk0_size=block[0], y0_blk0_size=block[1]
        )
        return float(sum(section.time for section in summary.values()))

    def last_plane(self) -> Floats:
        plane = self.field.data[self.steps % 3, self.window, self.middle, self.window]
        return np.array(plane, dtype=np.float32)


def write_job(folder: Path, velocity: Floats, arguments: argparse.Namespace) -> None:
    order, steps, threads = arguments.order, arguments.steps, arguments.threads
    middle_m = velocity.shape[0] // 2 * SPACING_M
    np.save(folder / "velocity.npy", velocity)
    job: dict[str, Any] = {
        "grid": {"shape": velocity.shape, "spacing": SPACING_M, "order": order},
        "model": {"velocity": {"file": "velocity.npy"}},
        "time": {"steps": steps, "dt": DT_S, "dispersion_correction": False},
        "boundary": {"type": "none"},
        "source": {
            "position": [middle_m] * 3,
            "wavelet": {"type": "ricker", "frequency": FREQUENCY_HZ, "delay": DELAY_S},
        },
        "output": {"slices": [{"name": "last", "axis": "y", "at": middle_m, "steps": [steps]}]},
        "run": {"backend": "cpu", "threads": threads, "skip_quiet": False},
    }
    if arguments.layer > 0:
        job["boundary"] = {"type": "pml", "width": arguments.layer}
        job["receivers"] = carpet(velocity.shape, RECEIVERS)
        # Traces that are resampled would need some steps more.
        job["output"]["traces"] = {"interval": DT_S}
    (folder / "run.yaml").write_text(json.dumps(job))


def run_isofd(coordinator: Path, folder: Path, settings: list[str]) -> tuple[float, str]:
    """Returns the GPt/s of the time loop, and the name of the kernel."""
    command = [str(coordinator), str(folder / "run.yaml"), "--overwrite"]
    for setting in settings:
        command += ["--set", setting]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"isofd-coord ended with status {done.returncode}:\n{done.stderr}")
    report = json.loads((folder / "out" / "report.json").read_text())
    return float(report["gpoints_per_second"]), str(report["kernel"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    built = Path(__file__).resolve().parents[2] / "build" / "bin" / "isofd-coord"
    parser.add_argument("--coordinator", type=Path, default=built, help="the isofd-coord to time")
    parser.add_argument("--size", type=int, default=512, help="cells a side, with the layers")
    parser.add_argument("--layer", type=int, default=0, help="cells in each absorbing layer")
    parser.add_argument("--order", type=int, default=8, choices=(2, 4, 6, 8, 12, 16))
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="passed to isofd-coord"
    )
    arguments = parser.parse_args()
    if min(arguments.steps, arguments.rounds, arguments.threads) < 1:
        parser.error("steps, rounds and threads must be at least 1")
    if arguments.layer < 0 or arguments.size - 2 * arguments.layer < 64:
        parser.error("layer must be at least 0, and size must leave 64 cells between the layers")
    if not arguments.coordinator.is_file():
        parser.error(f"{arguments.coordinator} is not there; run make first")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    size, steps = arguments.size, arguments.steps
    os.environ.update(
        DEVITO_LANGUAGE="openmp", DEVITO_LOGGING="WARNING", OMP_NUM_THREADS=str(arguments.threads)
    )
    shape = (size - 2 * arguments.layer,) * 3
    velocity = 2000 + 1500 * np.random.default_rng(1).random(shape, dtype=np.float32)
    try:
        peer = DevitoJob(velocity, arguments.order, steps, arguments.layer)
    except ModuleNotFoundError as error:
        sys.exit(f"{error}; install it with: pip install devito")
    block = min(BLOCKS * 2, key=lambda shape: peer.seconds(min(steps, 3), shape))

    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_job(folder, velocity, arguments)
        for _ in range(arguments.rounds):
            ours.append(run_isofd(arguments.coordinator, folder, arguments.set))
            peer.come_to_rest()
            theirs.append(peer.seconds(steps, block))
        plane = np.load(folder / "out" / "shot-0001" / "slice-last.npy")[0]
    wanted = peer.last_plane().astype(np.float64)
    difference = float(np.linalg.norm(plane - wanted) / np.linalg.norm(wanted))

    rate, kernel = max(ours)
    peer_rate = size**3 * steps / 1e9 / min(theirs)
    print(
        f"{size}^3 with layers of {arguments.layer}, order {arguments.order}, {steps} steps, "
        f"{arguments.threads} threads"
    )
    print(f"isofd   {rate:6.2f} GPt/s  ({kernel})")
    print(f"Devito  {peer_rate:6.2f} GPt/s  ({peer.version}, blocks of {block})")
    print(f"ratio   {rate / peer_rate:6.2f}")
    print(f"The last fields differ by {difference:.1e} in relative L2.")
    if not difference < TOLERANCE:
        sys.exit(f"That is over {TOLERANCE}, so the two did not solve the same problem.")


if __name__ == "__main__":
    main()
