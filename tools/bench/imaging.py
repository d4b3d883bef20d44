"""Time Born modelling, gradients and FWI, beside Deepwave where that is installed."""

from __future__ import annotations

import argparse
import functools
import importlib
import importlib.util
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import isofd
import numpy as np
from python_calls import Array, time_calls
from runs import DEFAULT_COORD, Job, run
from scipy import ndimage

WATER_DEPTH, SMOOTHING, ERROR_DEPTH = 450, 300, 2500  # metres
FWI_STAGES = [(3, 20), (5, 24), (8, 24), (12, 24)]  # Hz, iterations
DEEPWAVE_SNAPSHOT_INTERVAL = 8


@dataclass(frozen=True)
class ImagingCase:
    """Order 8 and 20-cell layers, with points on nodes. The data are those of `true`."""

    true: Array
    start: Array
    spacing: float
    dt: float
    steps: int
    frequency: float
    shots: Array  # nodes
    receivers: Array

    def sections(self, **more: Any) -> Job:
        return {
            "grid": {"spacing": self.spacing},
            "model": {"velocity": self.start, "max_velocity": float(self.true.max())},
            "time": {"dt": self.dt, "steps": self.steps},
            "source": {"wavelet": {"frequency": self.frequency}},
            "shots": (self.spacing * self.shots).tolist(),
            "receivers": (self.spacing * self.receivers).tolist(),
            **more,
        }

    def solver(self, **more: Any) -> isofd.Solver:
        return isofd.Solver(**self.sections(**more), progress=False)


def spread_nodes(width: int, count: int) -> Array:
    return np.linspace(0, width - 1, count).round().astype(np.int64)


def marmousi(options: argparse.Namespace) -> ImagingCase:
    """The start is a smoothed slowness, with the true water."""
    if not options.marmousi:
        raise SystemExit("this case needs --marmousi FILE")
    step = 4 if options.tiny else 1
    true = np.fromfile(options.marmousi, "<f4").reshape(851, 176)[::step, ::step].copy()
    spacing = 20 * step
    start = 1 / ndimage.gaussian_filter(1 / true, SMOOTHING / spacing, mode="nearest")
    in_water = spacing * np.arange(true.shape[1]) < WATER_DEPTH
    start[:, in_water] = true[:, in_water]
    shots, receivers = (
        np.stack([spread_nodes(len(true), count), np.ones(count, np.int64)], axis=1)
        for count in (4 if options.tiny else 50, len(true))
    )
    steps = 736 if options.tiny else 3000
    return ImagingCase(true, start, spacing, 0.002 * step, steps, 6 / step, shots, receivers)


def cube(size: int, steps: int) -> ImagingCase:
    """Velocity rises with depth from 2000 m/s, and the true model has dipping layers too."""
    nodes = np.arange(size, dtype=np.float32)
    x, y, z = nodes[:, None, None], nodes[:, None], nodes
    start = (2000 + 1800 * z / size + 100 * (x + y) / size).astype(np.float32)
    true = start + np.float32(100) * ((z + (x + y / 2) / 8) // (size / 12) % 2)
    line = spread_nodes(size, min(size, 64))
    receivers = np.array([[a, b, 1] for a in line for b in line])
    return ImagingCase(
        true, start, 10, 0.001, steps, 15, np.array([[size // 2] * 2 + [1]]), receivers
    )


class DeepwaveRun:
    """The same case, with its arrays on the device."""

    def __init__(self, case: ImagingCase) -> None:
        self.torch, self._deepwave = map(importlib.import_module, ("torch", "deepwave"))
        self.device = "cuda" if self.torch.cuda.is_available() else "cpu"
        self._case, count, dimensions = case, len(case.shots), case.true.ndim
        ricker = self._deepwave.wavelets.ricker(
            case.frequency, case.steps, case.dt, 1.5 / case.frequency
        )
        fastest = float(case.true.max())
        self._arguments = {
            # Its source has the other sign, and is not divided by the volume of a cell.
            "source_amplitudes": -ricker.repeat(count, 1, 1).to(self.device)
            / case.spacing**dimensions,
            "source_locations": self.tensor(case.shots[:, None]),
            "receiver_locations": self.tensor(case.receivers).repeat(count, 1, 1),
            "accuracy": 8,
            # Its default would halve dt.
            "courant_number": 1.001 * fastest * case.dt * dimensions**0.5 / case.spacing,
            "pml_freq": case.frequency,
            "max_vel": fastest,
        }
        self._start = self.tensor(case.start)

    def tensor(self, array: Array) -> Any:
        return self.torch.from_numpy(array).to(self.device)

    def finished(self, result: Any) -> Any:
        if self.device == "cuda":
            self.torch.cuda.synchronize()
        return result

    def forward(self, v: Any, **more: Any) -> Any:
        case = self._case
        return self._deepwave.scalar(v, case.spacing, case.dt, **self._arguments, **more)[-1]

    def born(self, dv: Any) -> Any:
        case, arguments = self._case, dict(self._arguments)
        arguments["sc_receiver_locations"] = arguments.pop("receiver_locations")
        result = self._deepwave.scalar_born(self._start, case.spacing, case.dt, dv=dv, **arguments)
        return self.finished(result[-1])

    def gradient(self, observed: Any, interval: int) -> Any:
        v = self._start.clone().requires_grad_()
        residual = self.forward(v, model_gradient_sampling_interval=interval) - observed
        (self._case.dt / 2 * residual.square().sum()).backward()
        return self.finished(v.grad)

    def release(self) -> None:
        """isofd plans by what is free on the device."""
        if self.device == "cuda":
            self.torch.cuda.empty_cache()


def deepwave_run(case: ImagingCase, options: argparse.Namespace) -> DeepwaveRun | None:
    if options.alone or not importlib.util.find_spec("deepwave"):
        print("  Deepwave is not run")
        return None
    return DeepwaveRun(case)


def show(label: str, call: Callable[[], Any], repeats: int) -> Any:
    text, result = time_calls(call, repeats)
    print(f"  {label:34}{text}", flush=True)
    return result


def difference(ours: Array, theirs: Array) -> str:
    """Inside the outermost nodes, which in Deepwave also get the absorbing layers' share."""
    inner = (slice(1, -1),) * ours.ndim
    ours, theirs = (each[inner].astype(np.float64) for each in (ours, theirs))
    return f"{np.linalg.norm(ours - theirs) / np.linalg.norm(theirs):.3%}"


def time_gradient(case: ImagingCase, options: argparse.Namespace) -> None:
    with case.solver() as solver:
        observed = np.array(solver.forward(case.true))
        show("isofd, forward", lambda: solver.forward(case.start), 1)
        gradient = show("isofd", lambda: solver.gradient(case.start, observed)[1], options.repeats)
        shared = solver.share(observed)
        show("isofd, observed in shared memory", lambda: solver.gradient(case.start, shared), 1)
    if peer := deepwave_run(case, options):
        theirs = peer.forward(peer.tensor(case.true))
        peers = show(
            f"Deepwave, arrays on {peer.device}",
            lambda: peer.gradient(theirs, DEEPWAVE_SNAPSHOT_INTERVAL),
            1,
        )
        print(f"  they differ by {difference(gradient, peers.cpu().numpy())}, time dispersion too")
        peer.release()


def time_born(options: argparse.Namespace) -> None:
    case = marmousi(options)
    dv = np.pad((case.true - case.start)[1:-1, 1:-1], 1)
    with case.solver() as solver:
        show("isofd", lambda: solver.born(case.start, dv), options.repeats)
    if peer := deepwave_run(case, options):
        change = peer.tensor(dv)
        show(f"Deepwave, arrays on {peer.device}", lambda: peer.born(change), 1)
        peer.release()


def compare_gradients(options: argparse.Namespace) -> None:
    """Every fifth shot, for which Deepwave can keep every step. Neither corrects for dispersion."""
    case = marmousi(options)
    case = replace(case, shots=case.shots[2::5])
    stepping = {"dt": case.dt, "steps": case.steps, "dispersion_correction": False}
    with case.solver(time=stepping, output={"traces": {"interval": case.dt}}) as solver:
        # Deepwave's traces end one sample earlier.
        live = np.full(solver.data_shape[:2], case.steps)
        gradient = solver.gradient(case.start, solver.forward(case.true), live=live)[1]
    if peer := deepwave_run(case, options):
        theirs = peer.gradient(peer.forward(peer.tensor(case.true)), 1).cpu().numpy()
        print(f"  {difference(gradient, theirs)} in relative L2, with no scaling")
        peer.release()


def time_torch(options: argparse.Namespace) -> None:
    case, torch = marmousi(options), importlib.import_module("torch")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    with case.solver() as solver:
        traces = solver.forward(case.true)
        observed, interval = torch.from_numpy(traces).to(device), solver.times[1]

        def gradient() -> Any:
            v = torch.from_numpy(case.start).to(device).requires_grad_()
            (interval / 2 * (isofd.torch.forward(solver, v) - observed).square().sum()).backward()
            return v.grad.cpu().numpy()

        found = show(f"isofd.torch, tensors on {device}", gradient, 1)
        print(f"  {difference(found, solver.gradient(case.start, traces)[1])} from Solver.gradient")


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = call()
    return time.perf_counter() - began, result


@functools.cache
def large_case(is_tiny: bool) -> tuple[ImagingCase, Array, float]:
    """With its data, and the seconds of a warm forward call."""
    case = cube(24, 200) if is_tiny else cube(512, 4000)
    with case.solver() as solver:
        observed = solver.forward(case.true)
        seconds, _ = timed(lambda: solver.forward(case.start))
    print(f"  {'forward':34}{seconds:9.2f} s", flush=True)
    return case, observed, seconds


def time_large(options: argparse.Namespace, memory_mib: float | str) -> None:
    case, observed, forward_s = large_case(options.tiny)
    with case.solver(imaging={"memory": memory_mib}) as solver:
        for label in ("the first gradient", "a warm one"):
            seconds, (_, gradient) = timed(lambda: solver.gradient(case.start, observed))
            print(
                f"  {label:34}{seconds:9.2f} s, {seconds / forward_s:.2f} times the forward call; "
                f"its sum is {gradient.sum(dtype=np.float64):.17g}",
                flush=True,
            )


def invert(options: argparse.Namespace) -> None:
    case = marmousi(options)
    stages = [
        {"max_frequency": hz * case.frequency / 6, "iterations": 2 if options.tiny else count}
        for hz, count in FWI_STAGES
    ]
    with tempfile.TemporaryDirectory(prefix="isofd-bench-") as temporary:
        folder = Path(temporary)
        np.save(folder / "true.npy", case.true)
        np.save(folder / "start.npy", case.start)
        data = case.sections(model={"velocity": {"file": "true.npy"}})
        run(options.coord, folder, data, {}, "observed")
        job = case.sections(
            model={"velocity": {"file": "start.npy"}},
            observed={"file": "observed"},
            inversion={"stages": stages, "bounds": [1000, 4800], "fixed_above": WATER_DEPTH},
        )
        (folder / "fwi.yaml").write_text(json.dumps(job))
        command = [options.coord.resolve().with_name("isofd-invert"), folder / "fwi.yaml"]
        seconds, ended = timed(
            lambda: subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
        )
        if ended.returncode != 0:
            raise SystemExit(f"isofd-invert ended with status {ended.returncode}:\n{ended.stderr}")
        state = json.loads((folder / "out/inversion.json").read_text())
        result = np.load(folder / "out/velocity.npy")
        above = case.spacing * np.arange(case.true.shape[1]) < ERROR_DEPTH
        ends = [stage["first"] + len(stage["misfits"]) - 1 for stage in state["stages"]]
        errors = [
            np.linalg.norm((np.load(folder / name) - case.true)[:, above])
            for name in (f"out/iterations/velocity-{end:04}.npy" for end in [0, *ends])
        ]
    falls = ", ".join(f"{1 - error / errors[0]:.1%}" for error in errors[1:])
    print(f"  {seconds:.1f} s from start to exit, for {state['gradients']} gradients")
    print(f"  the error above {ERROR_DEPTH} m is down by {falls} after each stage", flush=True)
    if options.save:
        save_arrays(case, result, state, options.save)


def save_arrays(case: ImagingCase, result: Array, state: Job, path: Path) -> None:
    """The image is migrated in the result, smoothed a little."""
    smooth = 1 / ndimage.gaussian_filter(1 / result, 3, mode="nearest")
    model = {"velocity": smooth, "max_velocity": 4800}
    with case.solver(model=model) as solver:
        image = solver.migrate(smooth, solver.forward(case.true))
    misfits = np.concatenate([stage["misfits"] for stage in state["stages"]])
    arrays: Job = {"true": case.true, "start": case.start, "result": result, "image": image}
    np.savez_compressed(path, spacing=case.spacing, misfits=misfits, **arrays)


CASES: dict[str, tuple[str, Callable[[argparse.Namespace], None]]] = {
    "gradient": ("Marmousi2, gradient of 50 shots", lambda o: time_gradient(marmousi(o), o)),
    "born": ("Marmousi2, Born data of 50 shots", time_born),
    "compare": ("Marmousi2, the gradient against Deepwave's", compare_gradients),
    "cube": (
        "256^3, gradient of one shot",
        lambda o: time_gradient(cube(16, 120) if o.tiny else cube(256, 1000), o),
    ),
    "large": ("512^3, 4000 steps, gradient", lambda o: time_large(o, "auto")),
    "large-20": ("the same in 20 GiB", lambda o: time_large(o, 100 if o.tiny else 20 * 1024)),
    "fwi": ("Marmousi2, FWI by isofd-invert", invert),
    "torch": ("Marmousi2, gradient of 50 shots by backward()", time_torch),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; all by default")
    parser.add_argument("--marmousi", type=Path, help="the Marmousi2 file")
    parser.add_argument("--coord", type=Path, default=DEFAULT_COORD, help="beside isofd-invert")
    parser.add_argument("--repeats", type=int, default=3, help="warm calls of isofd to time")
    parser.add_argument("--alone", action="store_true", help="leave Deepwave out")
    parser.add_argument("--tiny", action="store_true", help="shrink each case, to rehearse it")
    parser.add_argument("--save", type=Path, help="an npz for fwi's models and an RTM image")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    for name in options.cases or CASES:
        title, measure = CASES[name]
        print(f"{name}: {title}{', shrunk' if options.tiny else ''}", flush=True)
        measure(options)


if __name__ == "__main__":
    main()
