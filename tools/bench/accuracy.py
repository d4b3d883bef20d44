"""Time a 3D survey to 1%: with grid.accuracy, and with Taylor's order 8 on the grid it needs."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from runs import DEFAULT_COORD, Job, Outcome, run

VELOCITY = 2000.0
FREQUENCY = 10.0
INTERVAL = 0.004
WAVELENGTH = VELOCITY / FREQUENCY
# Taylor's order 8 is 1% off after 50 wavelengths at 5.5 points to the shortest one.
GRIDS: dict[str, Job] = {
    "taylor": {"spacing": WAVELENGTH / 2.5 / 5.5},
    "accuracy": {"accuracy": 0.01},
    "accuracy, order 8": {"accuracy": 0.01, "order": 8},
}


def survey(width: float, depth: float) -> Job:
    """Two shots into a line of receivers, of which the farthest is 50 wavelengths away."""
    y, z = width / 2, depth / 2
    return {
        "grid": {"size": [52 * WAVELENGTH, width, depth]},
        "model": {"velocity": VELOCITY},
        "time": {"duration": 53 / FREQUENCY},
        "source": {"wavelet": {"frequency": FREQUENCY}},
        "shots": [[WAVELENGTH, y, z], [1.5 * WAVELENGTH, y, z]],
        "receivers": [[x * WAVELENGTH, y, z] for x in range(3, 52)],
        "output": {"traces": {"interval": INTERVAL}},
        "run": {"workers": 1, "checkpoint_interval": 0},
    }


def worst_error(job: Job, outcome: Outcome) -> float:
    """Of any trace, against the exact wave."""
    errors = []
    for shot, path in zip(job["shots"], sorted(outcome.folder.glob("shot-*/traces.npy"))):
        traces = np.load(path)
        distances = np.linalg.norm(np.subtract(job["receivers"], shot), axis=1)[:, None]
        times = INTERVAL * np.arange(traces.shape[1]) - distances / VELOCITY
        phase = (np.pi * (FREQUENCY * times - 1.5)) ** 2
        exact = (1 - 2 * phase) * np.exp(-phase) / (4 * np.pi * distances)
        errors.append(np.linalg.norm(traces - exact, axis=1) / np.linalg.norm(exact, axis=1))
    return float(np.max(errors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=float, default=8000, help="metres along y")
    parser.add_argument("--depth", type=float, default=4000, help="metres along z")
    parser.add_argument("--coord", type=Path, default=DEFAULT_COORD, help="the program to time")
    arguments = parser.parse_args()

    job = survey(arguments.width, arguments.depth)
    print(f"{'grid':18} spacing order layers estimate   error  loop s  sooner")
    seconds = []
    with tempfile.TemporaryDirectory(prefix="isofd-bench-") as temporary:
        for name, keys in GRIDS.items():
            settings = {f"grid.{key}": value for key, value in keys.items()}
            outcome = run(arguments.coord, Path(temporary), job, settings)
            plan = outcome.report["plan"]
            seconds.append(outcome.report["loop_seconds"])
            print(
                f"{name:18} {plan['grid']['spacing'][0]:7.1f} {plan['order']:5} "
                f"{plan['boundary_width']:6} {plan['estimated_error']:8.2%} "
                f"{worst_error(job, outcome):7.2%} {seconds[-1]:7.2f} "
                f"{seconds[0] / seconds[-1]:7.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
