"""Solver: a job whose workers stay up, and which takes one model after another."""

from __future__ import annotations

import copy
import os
import threading
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Array, Floats, Shots, model_array, shot_indices
from ._coordinator import Coordinator, Listener, Reply, Request
from ._errors import WorkerError, refusal, warn
from ._job import Job, RunFile


class Plan(dict[str, Any]):
    """What was chosen for a job, as under `plan` in report.json. Printed, it is the plan's text."""

    def __str__(self) -> str:
        return "\n".join(self["text"])


class Solver:
    """Models the shots of one survey, on one grid, in any number of velocity models.

    The job is a run file, or its sections as keywords, or both, and then the keywords' keys replace
    the file's. An array may stand wherever a file or a list may::

        with isofd.Solver(
            grid={"spacing": 20},
            model={"velocity": v, "max_velocity": 4800},  # [x, z] or [x, y, z], in m/s
            time={"duration": 4},
            source={"wavelet": {"frequency": 6}},  # or {"samples": array, "dt": 0.002}
            shots=shots,  # [shots, 2 or 3], in metres
            receivers=receivers,  # [receivers, 2 or 3], or [shots, receivers, 2 or 3]
        ) as solver:
            d = solver.forward(v)

    A wavelet's samples are [samples] or [shots, samples]. `isofd-coord --help` lists every key.

    dt and the absorbing profile are fixed here, from `model.max_velocity` or else from this first
    model, and a faster model is refused. The workers, one for each GPU, stay up until the solver is
    closed or Python ends. Nothing is written to disk. Calls from several threads take turns, and a
    copy in another process starts workers of its own.

    Bad input raises `InputError`, and a worker's fault `WorkerError`. After either, and after
    Ctrl-C, the solver works on. `progress=False` hides the bar that long calls show.
    """

    __module__ = "isofd"
    _coordinator: Coordinator | None

    def __init__(self, run_file: RunFile = None, *, progress: bool = True, **sections: Any) -> None:
        self.progress = progress
        model = sections.get("model")
        self._has_model = not (
            run_file is None
            and isinstance(model, Mapping)
            and "velocity" not in model
            and "max_velocity" in model
        )
        if not self._has_model:
            sections["model"] = {**sections["model"], "velocity": sections["model"]["max_velocity"]}
        self._job = Job(run_file, sections)
        self._folder = Path.cwd()
        self._is_closed = False
        self._join_process()
        self._opened = self._open()
        self._job.keep_arrays()

    @property
    def plan(self) -> Plan:
        """`dt`, `steps`, `grid`, `backend` and the rest; `print(solver.plan)` shows it all."""
        plan = copy.deepcopy(self._opened["plan"])
        return Plan(plan, text=[line for line in plan["text"] if not line.startswith("  disk ")])

    @property
    def times(self) -> NDArray[np.float64]:
        """The time of each sample of a trace, in seconds from 0."""
        return np.multiply(
            np.arange(self._opened["samples"]), self._opened["interval"], dtype=np.float64
        )

    @property
    def grid_shape(self) -> tuple[int, ...]:
        """The shape of a model: [x, z] or [x, y, z]."""
        return tuple(self._opened["plan"]["grid"]["shape"])

    @property
    def data_shape(self) -> tuple[int, ...]:
        """The shape of one model's traces: [shots, receivers, samples].

        With several components it is [shots, components, receivers, samples], as p, vx, vy, vz.
        """
        opened = self._opened
        components = [opened["components"]] if opened["components"] > 1 else []
        return opened["plan"]["shot_count"], *components, opened["receivers"], opened["samples"]

    def forward(self, v: ArrayLike | None = None, *, shots: Shots = None) -> Floats:
        """The pressure at the receivers, as float32 [shots, receivers, samples].

        `v` is the velocity in m/s at the grid's nodes, in any real dtype and any layout. A stack
        [models, ...] gives [models, shots, receivers, samples]. Without `v`, it is the model that
        the solver was made with.

        `shots` picks shots by their indices from 0, in any order. Where shots differ in their
        number of receivers, the rows left over are zero.

        The result has the bits that isofd-coord writes for the same job. It is the caller's own,
        and no later call changes it.
        """
        inputs: dict[str, tuple[Array, str]] = {}
        stack: tuple[int, ...] = ()
        if v is not None:
            velocity = model_array(v, "v", self.grid_shape)
            inputs["v"] = velocity, "float32"
            stack = velocity.shape[: -len(self.grid_shape)]
        elif not self._has_model:
            raise refusal("this solver was made without a velocity", "pass one: forward(v)")
        elif self._opened["models"]:
            stack = (self._opened["models"],)
        count, *gather = self.data_shape
        picked, repeats = shot_indices(shots, count), None
        if picked is not None:
            distinct, places = np.unique(picked, return_inverse=True)
            if len(distinct) < len(picked):
                picked, repeats = distinct, places
            inputs["shots"] = picked, "int64"
            count = len(picked)
        request = Request("forward", inputs, {"traces": (*stack, count, *gather)})
        traces: Floats = self._call(request)["traces"]
        return traces if repeats is None else traces.take(repeats, axis=len(stack))

    def close(self) -> None:
        """Ends the workers and frees their devices. Results stay valid."""
        self._is_closed = True
        if self._coordinator:
            self._coordinator.hang_up()
        with self._lock:
            if self._coordinator:
                self._coordinator.close()
            self._coordinator = None

    def __enter__(self) -> Solver:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self._is_closed else f"on {self.plan['backend']}"
        return f"<isofd.Solver: grid {self.grid_shape}, data {self.data_shape}, {state}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_lock": None, "_coordinator": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._join_process()

    def _join_process(self) -> None:
        self._lock = threading.RLock()
        self._is_calling = False
        self._coordinator = None
        _solvers.add(self)

    def _open(self, *, is_again: bool = False) -> Reply:
        coordinator = Coordinator(self._folder if self._folder.is_dir() else None)
        try:
            listener = Listener(False, self._job.reword, stop_s=0.5, is_quiet=is_again)
            opened = coordinator.call(Request("open", self._job.inputs()), listener)
            if is_again:
                _check_same_job(self._opened["fingerprint"], opened["fingerprint"])
        except BaseException:
            coordinator.close()
            raise
        self._coordinator = coordinator
        return opened

    def _running_coordinator(self) -> Coordinator:
        coordinator = self._coordinator
        if coordinator and not coordinator.is_closed and (end := coordinator.find_end()):
            coordinator.close()
            warn(f"isofd-coord {end} since the last call, and is started again")
        if not coordinator or coordinator.is_closed:
            self._open(is_again=True)
        assert self._coordinator
        return self._coordinator

    def _call(self, request: Request) -> Reply:
        with self._lock:
            if self._is_closed:
                raise refusal("this solver is closed", "make another, or call it within its `with`")
            if self._is_calling:
                raise refusal("this solver is in the middle of a call", "use a second solver")
            try:
                self._is_calling = True
                listener = Listener(self.progress, self._job.reword)
                reply = self._running_coordinator().call(request, listener)
                if "plan_text" in reply:
                    self._opened["plan"]["text"] = reply["plan_text"]
                return reply
            except WorkerError:
                if self._is_closed:
                    raise refusal(
                        "the solver was closed during this call", "make another"
                    ) from None
                raise
            finally:
                self._is_calling = False


def _check_same_job(before: Mapping[str, str], now: Mapping[str, str]) -> None:
    changed = sorted(key for key in {*before, *now} if before.get(key) != now.get(key))
    if changed:
        raise refusal(
            f"the solver has to start again, but its inputs have changed: {', '.join(changed)}",
            "make a new Solver",
        )


def _after_fork() -> None:
    for solver in list(_solvers):
        solver._join_process()


_solvers: weakref.WeakSet[Solver] = weakref.WeakSet()
os.register_at_fork(after_in_child=_after_fork)
