"""Time the whole loop of isofd-coord on one GPU, for the jobs of docs/performance.md."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from runs import DEFAULT_COORD, EXAMPLES, Job, busy_job, carpet, random_velocity, run

BOX, CUBE, SLAB, LINE = (704, 608, 384), (512, 512, 512), (801, 801, 187), (851, 176)
LAYER_WIDTH = 20
LAYER = {"boundary.type": "pml", "boundary.width": LAYER_WIDTH}
PORTABLE = {"run.kernel": "portable"}
ONE_STEP = {"run.steps_per_pass": 1}


def busy(shape: tuple[int, ...], steps: int, *names: str) -> Callable[[Path], Job]:
    """The velocities serve as the named volumes too, since no speed depends on their values."""

    def make(folder: Path) -> Job:
        job = busy_job(folder, shape, steps)
        job["model"].update(dict.fromkeys(names, random_velocity(folder, shape)))
        return job

    return make


def real(side: int, steps: int, *names: str) -> Callable[[Path], Job]:
    """A cube of that side with its layers counted in, and 64 x 64 receivers."""
    shape = (side - 2 * LAYER_WIDTH,) * 3
    rest = {
        "boundary": {"type": "pml", "width": LAYER_WIDTH},
        "receivers": carpet(shape, [64, 64]),
    }
    return lambda folder: busy(shape, steps, *names)(folder) | rest


CASES: dict[str, tuple[Callable[[Path], Job | Path], Job]] = {
    "512": (real(512, 2000), {}),
    "512-portable": (real(512, 2000), PORTABLE),
    "512-density": (real(512, 3000, "density"), {}),
    "512-order-12": (real(512, 2000), {"grid.order": 12}),
    "296": (real(296, 4000), {}),
    "168": (real(168, 8000), {}),
    "box": (busy(BOX, 2000), {}),
    "box-one-step": (busy(BOX, 2000), ONE_STEP),
    "box-portable": (busy(BOX, 2000), PORTABLE),
    "box-skipping": (busy(BOX, 2000), {"run.skip_quiet": True}),
    "box-two-workers": (busy(BOX, 2000), {"run.workers": 2}),
    "box-two-workers-one-step": (busy(BOX, 2000), {"run.workers": 2, **ONE_STEP}),
    "large": (busy((1024, 1024, 1024), 1000), {}),
    "layer": (busy(CUBE, 4000), LAYER),
    "layer-one-step": (busy(CUBE, 2000), {**LAYER, **ONE_STEP}),
    "layer-q": (busy(CUBE, 2000, "q"), LAYER),
    "carpet": (
        busy(CUBE, 4000),
        {**LAYER, "receivers": carpet(CUBE, [400, 250]), "output.traces.interval": 0.004},
    ),
    "awkward": (
        busy(SLAB, 2000),
        {**LAYER, "boundary.free_surface": True, "receivers": carpet(SLAB, [100, 100])},
    ),
    "sample": (lambda _: EXAMPLES / "uniform.yaml", {}),
    "2d": (busy(LINE, 20000), {**LAYER, "receivers": carpet(LINE, [400])}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--coord", type=Path, default=DEFAULT_COORD, help="the program to time")
    arguments = parser.parse_args()
    for name in set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {name}; choose from {', '.join(CASES)}")

    print(f"{'case':26} {'GPt/s':>7} {'loop s':>7} {'us a step':>9} {'whole s':>7}  kernel")
    with tempfile.TemporaryDirectory(prefix="isofd-bench-") as temporary:
        folder = Path(temporary)
        for name in arguments.cases or CASES:
            make_job, settings = CASES[name]
            settings = {"run.backend": "cuda", "run.devices": [0], **settings}
            outcome = run(arguments.coord, folder, make_job(folder), settings)
            report = outcome.report
            print(
                f"{name:26} {report['gpoints_per_second']:7.1f} {report['loop_seconds']:7.3f} "
                f"{1e6 * report['loop_seconds'] / report['steps']:9.1f} "
                f"{outcome.wall_seconds:7.2f}  {report['kernel']}",
                flush=True,
            )


if __name__ == "__main__":
    main()
