"""Whole jobs in one call."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ._arrays import Floats
from ._coordinator import Coordinator, Listener, Request
from ._errors import refusal
from ._job import Job, RunFile
from ._solver import Solver

if TYPE_CHECKING:
    from isofd_view import RunArrays


def forward(
    v: ArrayLike,
    spacing: float | Sequence[float],
    shots: ArrayLike,
    receivers: ArrayLike,
    *,
    frequency: float,
    duration: float,
    interval: float | None = None,
    free_surface: bool = False,
) -> Floats:
    """The traces of Ricker shots in one model, as float32 [shots, receivers, samples].

    `v` is in m/s, [x, z] or [x, y, z], on nodes that are `spacing` metres apart, the first at 0.
    `shots` and `receivers` are positions in metres, [points, 2 or 3]. `frequency` is the wavelet's
    peak in Hz. The samples run from 0 to `duration` seconds, `interval` apart, which by default
    suits the wavelet.

    It starts and ends its workers. For more than one model, or any other setting, use a `Solver`.
    """
    with Solver(
        grid={"spacing": spacing},
        model={"velocity": v},
        time={"duration": duration},
        boundary={"free_surface": free_surface},
        source={"wavelet": {"frequency": frequency}},
        shots=shots,
        receivers=receivers,
        output={"traces": {"interval": interval}},
    ) as solver:
        return solver.forward()


def run(
    run_file: RunFile = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    only: str | Iterable[int] | None = None,
    progress: bool = True,
    **sections: Any,
) -> RunArrays:
    """Runs a job as isofd-coord does, into its output folder, and opens that as `open_run` does.

    The job is given as for `Solver`. `resume` and `overwrite` are the flags of those names. `only`
    is --shots, so it numbers shots from 1, as their folders do: "3-10,15" or [3, 4].

    Ctrl-C saves a checkpoint before it raises KeyboardInterrupt. A file that cannot be written
    raises OSError. The plan and other notices go to the logger "isofd", at the level INFO.
    """
    from isofd_view import open_run

    if resume and overwrite:
        raise refusal("resume and overwrite are both given", "choose one")
    if isinstance(only, Iterable) and not isinstance(only, str):
        only = ",".join(map(str, only))
    shots = None if only is None else str(only)
    options = {"resume": bool(resume), "overwrite": bool(overwrite), "shots": shots}
    job = Job(run_file, sections)
    if job.observed is not None:
        raise refusal("run reads observed from files, but is given an array", "use a Solver")
    listener = Listener(progress, job.reword, logging.INFO, stop_s=None)
    with closing(Coordinator()) as coordinator:
        reply = coordinator.call(Request("run", job.inputs(), options=options), listener)
    return open_run(os.fsdecode(bytes(reply["directory"])))
