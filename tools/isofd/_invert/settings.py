"""The run file's `inversion`, as the coordinator has read and checked it."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .._coordinator import Coordinator, Listener, Request
from .._errors import refusal
from .._job import Job
from .._solver import Solver

# Without bounds, as shares of the first model's slowest and fastest velocity.
DEFAULT_BOUNDS = 0.75, 1.25


@dataclass(frozen=True)
class Stage:
    max_frequency: float | None
    iterations: int
    smoothing: float

    @property
    def band(self) -> str:
        return f"to {self.max_frequency:g} Hz" if self.max_frequency else "unfiltered"


@dataclass(frozen=True)
class InversionSettings:
    method: str
    stages: list[Stage]
    bounds: list[float] | None
    fixed_above: float | None
    has_mask: bool
    uses_illumination: bool
    estimate_wavelet: bool
    subtract_background: bool | None
    max_velocity: float | None
    needs_min_velocity: bool  # grid.accuracy is given, and model.min_velocity is not
    ranks: int  # that mpirun or srun started
    misfit: str
    has_mute: bool
    imaging: str  # the other keys of `imaging` that results depend on
    writes_segy: bool
    directory: Path
    inputs: list[Path]
    places: dict[str, str]  # where some keys were given, as the start of a message


class CommandJob(Job):
    """A run file with the overrides of --set. Its messages need no rewording for Python."""

    def __init__(self, run_file: str, overrides: Sequence[str], upper: float | None = None) -> None:
        super().__init__(run_file, {})
        self._upper = upper
        self._words += [*overrides, "task=gradient"]
        if upper:
            self._words.append(f"model.max_velocity={upper!r}")

    def reword(self, message: str) -> str:
        if self._upper:
            message = message.removeprefix("model.max_velocity: ")
            message = re.sub(r"\ba model\.max_velocity", "an upper bound", message)
            message = message.replace("model.max_velocity", "the upper of inversion.bounds")
        return re.sub(r"\ba Solver\b", "isofd-invert", message)


def read_settings(run_file: str, overrides: Sequence[str]) -> InversionSettings:
    job = CommandJob(run_file, overrides)
    with closing(Coordinator()) as coordinator:
        reply = coordinator.call(Request("inversion", job.inputs()), Listener(False, job.reword))
    keys: dict[str, Any] = reply["inversion"]
    keys["stages"] = [Stage(**stage) for stage in keys["stages"]]
    keys["directory"] = Path(os.fsdecode(bytes(keys["directory"])))
    keys["inputs"] = [Path(os.fsdecode(bytes(path))) for path in keys["inputs"] if path]
    return InversionSettings(**keys)


def open_solver(
    run_file: str, overrides: Sequence[str], settings: InversionSettings
) -> tuple[Solver, tuple[float, float]]:
    """A solver whose dt is stable up to the upper bound, and the bounds."""

    def open_up_to(upper: float | None, *more: str) -> Solver:
        job = CommandJob(run_file, [*overrides, *more], upper)
        solver = Solver._of_job(job, bool(find_spec("tqdm")))
        if solver._opened["models"]:
            solver.close()
            raise refusal("model.velocity is a stack of models", "invert from one at a time")
        return solver

    if settings.method == "lsrtm":
        lower, upper = settings.bounds or (-math.inf, math.inf)
        return open_up_to(None), (lower, upper)
    if settings.bounds:
        lower, upper = settings.bounds
        limit = None if settings.max_velocity else upper
        solver = open_up_to(limit)
        # Nodes that are kept may be slower still.
        if settings.needs_min_velocity and lower < solver.velocity.min():
            solver.close()
            solver = open_up_to(limit, f"model.min_velocity={lower!r}")
        return solver, (lower, upper)
    solver = open_up_to(None)
    velocity = solver.velocity
    lower = math.floor(DEFAULT_BOUNDS[0] * float(velocity.min()))
    if settings.max_velocity:
        return solver, (lower, settings.max_velocity)
    solver.close()
    upper = math.ceil(DEFAULT_BOUNDS[1] * float(velocity.max()))
    return open_up_to(upper), (lower, upper)
