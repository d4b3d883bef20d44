"""Time whole calls of the package isofd, beside Deepwave where that is installed."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import isofd
import numpy as np
from numpy.typing import NDArray
from runs import DEFAULT_COORD, run

Array = NDArray[Any]


@dataclass(frozen=True)
class Case:
    """Order 8 and 20-cell layers, with points on nodes."""

    name: str
    v: Array  # [x, z], or a stack
    spacing: float
    dt: float
    steps: int
    frequency: float
    shot_count: int

    def nodes(self, count: int | None = None) -> Array:
        """A line across the model, one node under its top: the shots, or else the receivers."""
        width = self.v.shape[-2]
        x = np.linspace(0, width - 1, count or width).round().astype(np.int64)
        return np.stack([x, np.ones_like(x)], axis=1)

    def sections(self) -> dict[str, Any]:
        return {
            "grid": {"spacing": self.spacing},
            "model": {
                "velocity": self.v if self.v.ndim == 2 else self.v[0],
                "max_velocity": float(self.v.max()),
            },
            "time": {"dt": self.dt, "steps": self.steps},
            "source": {"wavelet": {"frequency": self.frequency}},
            "shots": (self.spacing * self.nodes(self.shot_count)).tolist(),
            "receivers": (self.spacing * self.nodes()).tolist(),
        }


def marmousi(path: Path, shots: int) -> Case:
    v = np.fromfile(path, "<f4").reshape(851, 176)
    return Case(f"Marmousi2, {shots} shots", v, 20, 0.002, 3000, 6, shots)


def small_models(count: int) -> Case:
    """Five dipping layers each, from 1500 to 4500 m/s."""
    random = np.random.default_rng(1)
    x, z = np.mgrid[:70, :70]
    layers = [((z + random.uniform(-0.3, 0.3) * x) // 14).clip(0, 4) for _ in range(count)]
    v = np.array([np.sort(random.uniform(1500, 4500, 5))[k.astype(int)] for k in layers], "f4")
    name = f"{count} models of 70 x 70" if count > 1 else "one model of 70 x 70"
    return Case(name, v if count > 1 else v[0], 10, 0.001, 1000, 15, 5)


def time_calls(call: Callable[[], Any], repeats: int) -> tuple[str, Any]:
    """The median and the range after two calls to warm up. Each result outlives the next call."""
    seconds = []
    for _ in range(2 + repeats):
        began = time.perf_counter()
        result = call()
        seconds.append(1e3 * (time.perf_counter() - began))
    warm = seconds[2:]
    text = f"{statistics.median(warm):9.1f} ms ({min(warm):.1f} to {max(warm):.1f})"
    return f"{text}; the first took {seconds[0]:.0f}", result


def time_isofd(case: Case, repeats: int) -> Array:
    with isofd.Solver(**case.sections(), progress=False) as solver:
        text, traces = time_calls(lambda: solver.forward(case.v), repeats)
        print(f"{case.name}: {traces.nbytes / 1e6:.1f} MB of traces, on {solver.plan['backend']}")
        print(f"  {'isofd':30}{text}")
        kept: list[Array] = []
        text, _ = time_calls(lambda: kept.append(solver.forward(case.v)), min(repeats, 5))
        print(f"  {'isofd, every result kept':30}{text}", flush=True)
    return np.array(traces.reshape(-1, *traces.shape[-2:])[-1])


def time_deepwave(case: Case, repeats: int, last_gather: Array) -> None:
    torch, deepwave = map(importlib.import_module, ("torch", "deepwave"))
    device = "cuda" if torch.cuda.is_available() else "cpu"
    models = len(case.v) if case.v.ndim == 3 else 1
    shots = models * case.shot_count
    wavelet = deepwave.wavelets.ricker(case.frequency, case.steps, case.dt, 1.5 / case.frequency)
    sources = np.tile(case.nodes(case.shot_count), (models, 1))[:, None]
    arguments = {
        "source_amplitudes": wavelet.repeat(shots, 1, 1).to(device),
        "source_locations": torch.from_numpy(sources).to(device),
        "receiver_locations": torch.from_numpy(case.nodes()).repeat(shots, 1, 1).to(device),
        "accuracy": 8,
        # Its default would halve dt.
        "courant_number": 1.001 * float(case.v.max()) * case.dt * 2**0.5 / case.spacing,
        "pml_freq": case.frequency,
        "max_vel": float(case.v.max()),
    }

    def propagate(v: Any) -> Any:
        v = v.repeat_interleave(case.shot_count, 0) if v.ndim == 3 else v
        traces = deepwave.scalar(v, case.spacing, case.dt, **arguments)[-1]
        if device == "cuda":
            torch.cuda.synchronize()
        return traces

    on_device = torch.from_numpy(case.v).to(device)
    text, traces = time_calls(lambda: propagate(on_device), repeats)
    print(f"  {'Deepwave, arrays on ' + device:30}{text}")
    text, _ = time_calls(
        lambda: propagate(torch.from_numpy(case.v).to(device)).cpu().numpy(), min(repeats, 3)
    )
    print(f"  {'Deepwave, NumPy in and out':30}{text}")
    theirs = traces[-1, :, :: case.steps // (last_gather.shape[1] - 1)].cpu().numpy()
    likeness = abs(np.corrcoef(theirs.ravel(), last_gather[:, :-1].ravel())[0, 1])
    print(f"  the last gathers correlate by {likeness:.4f}", flush=True)


def time_command_line(case: Case, coord: Path, repeats: int) -> None:
    with tempfile.TemporaryDirectory(prefix="isofd-bench-") as temporary:
        folder, job = Path(temporary), case.sections()
        np.save(folder / "v.npy", case.v)
        job["model"]["velocity"] = {"file": "v.npy"}
        runs = [run(coord, folder, job, {}, f"out-{index}") for index in range(repeats)]
    seconds = sorted(1e3 * each.wall_seconds for each in runs)
    rate = statistics.median(each.report["gpoints_per_second"] for each in runs)
    print(f"{case.name}, by isofd-coord from start to exit")
    print(
        f"  {'':30}{statistics.median(seconds):9.1f} ms ({seconds[0]:.1f} to {seconds[-1]:.1f}); "
        f"{rate:.0f} GPt/s in the loop",
        flush=True,
    )


def available_bytes() -> int:
    return 1024 * int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0])


def measure_memory(case: Case) -> None:
    """The deepest fall of the whole machine's available memory, so nothing else may be running."""
    before = available_bytes()
    least, is_done = [before], threading.Event()

    def watch() -> None:
        while not is_done.wait(0.002):
            least[0] = min(least[0], available_bytes())

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    with isofd.Solver(**case.sections(), progress=False) as solver:
        traces = solver.forward(case.v)
        after_one = least[0]
        for _ in range(3):
            traces = solver.forward(case.v)
    is_done.set()
    watcher.join()
    print(
        f"{case.name}: arrays of {(case.v.nbytes + traces.nbytes) / 1e6:.0f} MB take "
        f"{(before - after_one) / 1e6:.0f} MB in one call, "
        f"and {(before - least[0]) / 1e6:.0f} MB in a loop",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--marmousi", type=Path, help="the Marmousi2 file, to time its survey too")
    parser.add_argument("--coord", type=Path, default=DEFAULT_COORD, help="the program to time")
    parser.add_argument("--scale", type=float, default=1, help="factor on the shots and the models")
    parser.add_argument("--repeats", type=int, default=7, help="warm calls to time")
    parser.add_argument("--memory", action="store_true", help="measure host memory, not time")
    arguments = parser.parse_args()

    cases = [small_models(round(500 * arguments.scale)), small_models(1)]
    if arguments.marmousi:
        cases.insert(0, marmousi(arguments.marmousi, max(round(50 * arguments.scale), 1)))
    for case in cases:
        if arguments.memory:
            measure_memory(case)
            continue
        if case is cases[0] and arguments.marmousi:
            time_command_line(case, arguments.coord, min(arguments.repeats, 5))
        last_gather = time_isofd(case, arguments.repeats)
        if importlib.util.find_spec("deepwave"):
            time_deepwave(case, arguments.repeats, last_gather)
        else:
            print("  Deepwave is not installed")


if __name__ == "__main__":
    main()
