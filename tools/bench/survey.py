"""Time the example surveys, and the share of each that passes between shots."""

import argparse
import json
import tempfile
from pathlib import Path

from runs import DEFAULT_COORD, EXAMPLES, Job, Outcome, random_velocity, run


def describe(name: str, outcome: Outcome) -> str:
    """The share is of the time from the first loop's start to the last loop's end."""
    tries = [
        attempt
        for path in outcome.folder.glob("shot-*/shot.json")
        for attempt in json.loads(path.read_text())["tries"]
    ]
    began = min(attempt["loop_started"] for attempt in tries)
    ended = max(attempt["loop_started"] + attempt["loop_seconds"] for attempt in tries)
    report = outcome.report
    return (
        f"{name:22} {len(tries):5} {report['loop_seconds']:7.2f} {outcome.wall_seconds:7.2f} "
        f"{1e6 * report['loop_seconds'] / len(tries) / report['steps']:9.1f} "
        f"{1 - report['loop_seconds'] / (ended - began):8.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--marmousi", type=Path, help="the Marmousi2 file, to time its survey too")
    parser.add_argument("--coord", type=Path, default=DEFAULT_COORD, help="the program to time")
    arguments = parser.parse_args()

    print(f"{'survey':22} shots  loop s whole s us a step  between")
    with tempfile.TemporaryDirectory(prefix="isofd-bench-") as temporary:
        folder = Path(temporary)
        cube = {"model.velocity": random_velocity(folder, (641, 481, 241))}
        cases: list[tuple[str, str, Job]] = [
            ("3D, layers, aperture", "survey-3d.yaml", {}),
            ("3D, cube, aperture", "survey-3d.yaml", cube),
            ("3D, cube, whole grid", "survey-3d.yaml", {**cube, "model.aperture": 10000}),
        ]
        if arguments.marmousi:
            model = {"model.velocity.file": str(arguments.marmousi.resolve())}
            cases.append(("Marmousi2", "marmousi2-survey.yaml", model))
        for index, (name, example, settings) in enumerate(cases):
            settings = {"run.workers": 1, **settings}
            outcome = run(arguments.coord, folder, EXAMPLES / example, settings, str(index))
            print(describe(name, outcome), flush=True)


if __name__ == "__main__":
    main()
