"""Time one shot on 1, 2, 4, ... workers, and check that each gives the first one's bits."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from runs import DEFAULT_COORD, SPACING, Outcome, busy_job, carpet, run

RESULTS = ("traces.npy", "slice-last.npy")


def agrees(outcome: Outcome, first: Outcome) -> bool:
    for name in RESULTS:
        got, wanted = (np.load(each.folder / "shot-0001" / name) for each in (outcome, first))
        if got.tobytes() != wanted.tobytes() or not (np.isfinite(got).all() and got.any()):
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workers", type=int, help="the most workers: the number of your GPUs")
    parser.add_argument("--shape", type=int, nargs=3, default=[1024, 512, 512], metavar="N")
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--coord", type=Path, default=DEFAULT_COORD, help="the program to time")
    arguments = parser.parse_args()
    shape = tuple(arguments.shape)
    counts = sorted({min(2**power, arguments.workers) for power in range(7)})
    plane = {"name": "last", "axis": "y", "at": SPACING * (shape[1] // 2)}
    settings = {
        "boundary.type": "pml",
        "receivers": carpet(shape, [50, 20]),
        "output.slices": [{**plane, "steps": [arguments.steps]}],
    }

    print("workers  devices  halos    GPt/s  speed-up  results")
    with tempfile.TemporaryDirectory(prefix="isofd-bench-") as temporary:
        folder = Path(temporary)
        job = busy_job(folder, shape, arguments.steps)
        outcomes: list[Outcome] = []
        for count in counts:
            for halo in ("auto", "staged") if count > 1 else ("auto",):
                chosen = {**settings, "run.workers": count, "run.halo": halo}
                outcomes.append(run(arguments.coord, folder, job, chosen, f"{count}-{halo}"))
                report, first = outcomes[-1].report, outcomes[0]
                devices = len({worker["device"] for worker in report["workers"]})
                print(
                    f"{count:7}  {devices:7}  {'+'.join(sorted(set(report['halo']))) or '-':6} "
                    f"{report['gpoints_per_second']:7.1f}  "
                    f"{first.report['loop_seconds'] / report['loop_seconds']:8.2f}  "
                    f"{'identical' if agrees(outcomes[-1], first) else 'DIFFERENT'}",
                    flush=True,
                )
        return 0 if all(agrees(outcome, outcomes[0]) for outcome in outcomes) else 1


if __name__ == "__main__":
    raise SystemExit(main())
