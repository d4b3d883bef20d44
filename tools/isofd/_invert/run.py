"""A whole inversion: from a run file to a folder of results, however it ends."""

from __future__ import annotations

import os
from argparse import Namespace
from contextlib import closing, suppress
from importlib.util import find_spec
from typing import Any

from isofd_view.errors import ViewError, counted
from isofd_view.inversion import InversionState

from .._coordinator import Request
from .._errors import WorkerError, refusal, say
from .._solver import Solver
from .folder import InversionFolder
from .problem import InverseProblem
from .settings import open_solver, read_settings
from .stages import StageRunner, check_resumable

RANK_VARIABLES = "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"


def invert(arguments: Namespace, warnings: list[str]) -> None:
    """`warnings` gains the run's as they come."""
    settings = read_settings(arguments.run_file, arguments.set)
    if settings.ranks > 1:
        # The launcher stops every rank once one has failed, so only the one that speaks may fail.
        if next((os.environ[name] for name in RANK_VARIABLES if name in os.environ), "0") != "0":
            return
        raise refusal(
            f"isofd-invert does not share shots among MPI ranks, but {settings.ranks} were started",
            "start it once, without mpirun: it uses all of the machine's GPUs. For ranks that "
            "each have an inversion of their own, set ISOFD_MPI=0",
        )
    folder = InversionFolder(settings)
    folder.examine(arguments.policy)
    solver, bounds = open_solver(arguments.run_file, arguments.set, settings)
    with solver, closing(folder):
        problem = InverseProblem(solver, settings, bounds)
        if settings.writes_segy:
            solver._call(Request("segy"))
        job, plan = problem.fingerprint(), solver.plan
        plan["text"] += problem.plan_lines()
        if not arguments.check:
            folder.lock()
        # Again, since another run may have written there before the lock was had.
        earlier = folder.examine(arguments.policy)
        resumed = earlier if arguments.policy == "resume" and earlier and earlier.job else None
        if resumed:
            check_resumable(resumed, job, settings.stages)
        if arguments.check:
            print(plan)
            return
        say(str(plan))
        problem.examine_data()
        if resumed:
            say(f"resuming after iteration {max(resumed.iteration, 0)}")
        elif earlier:
            folder.clear(earlier)
        state = resumed or InversionState(settings.method, job, plan)
        state.plan, state.warnings, state.status, state.fault = plan, warnings, "running", None
        _run(problem, folder, state)
    done = counted(state.iteration, "iteration")
    say(f"{done} in {state.seconds:.1f} s; the result is {folder.result}")
    _draw(folder, state)


def _run(problem: InverseProblem, folder: InversionFolder, state: InversionState) -> None:
    folder.begin(state)
    try:
        StageRunner(problem, folder, state).run()
        if problem.settings.writes_segy:
            _write_segy(problem.solver, folder, state)
    except BaseException as error:
        # What is on disk may be a step behind what is in memory, and is whole.
        with suppress(OSError, ViewError):
            state = InversionState.read(folder.path)
            state.fault = error.fault if isinstance(error, WorkerError) else None
            _end(folder, state, "interrupted" if isinstance(error, KeyboardInterrupt) else "failed")
        raise
    _end(folder, state, "ok")


def _write_segy(solver: Solver, folder: InversionFolder, state: InversionState) -> None:
    model = folder.load_model(state, state.iteration)
    what = "The velocity" if state.method == "fwi" else "The change of velocity"
    title = f"{what} in m/s, after {state.iteration} iterations of isofd-invert\n\n"
    with folder.replacing(folder.segy_name) as file:
        options = {"path": f"/proc/{os.getpid()}/fd/{file.fileno()}", "title": title}
        solver._call(Request("segy", {"volume": (model, "float32")}, options=options))


def _end(folder: InversionFolder, state: InversionState, status: str) -> None:
    state.status = status
    folder.save_state(state)
    report: dict[str, Any] = {
        "status": status,
        "task": state.method,
        "misfit": state.misfit,
        "iterations": max(state.iteration, 0),
        "gradients": state.gradients,
        "seconds": state.seconds,
        **{key: state.plan[key] for key in ("backend", "dt", "steps")},
        "fault": state.fault,
        "warnings": state.warnings,
        "plan": state.plan,
    }
    folder.save_json("report.json", "report", report)


def _draw(folder: InversionFolder, state: InversionState) -> None:
    if not find_spec("matplotlib"):
        say(f"no report is drawn without Matplotlib; `isofd-view report {folder.path}` draws it")
        return
    from isofd_view.inversion_report import inversion_page

    folder.save_text("report.html", inversion_page(folder.path, state))
    say(f"the report is {folder.path / 'report.html'}")
