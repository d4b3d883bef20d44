"""Solver: a job whose workers stay up, and which takes one model after another."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Array, Floats, Shots, real_array
from ._buffers import copy as copy_array
from ._coordinator import Request
from ._errors import refusal
from ._job import Job, RunFile
from ._session import Session
from ._task import ArrayShapes, Task
from ._wavelets import impulse

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator

MISFITS = ("l2", "correlation")
Misfit = Union[str, Callable[[Floats, Any], "tuple[Any, ArrayLike]"], None]


class Plan(dict[str, Any]):
    """What was chosen for a job, as under `plan` in report.json. Printed, it is the plan's text."""

    def __str__(self) -> str:
        return "\n".join(self["text"])


class Solver(Session):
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

    A wavelet's samples are [samples] or [shots, samples]. `observed` is files, or an array in the
    shape that `forward` returns. `isofd-coord --help` lists every key.

    dt and the absorbing profile are fixed here, from `model.max_velocity` or else from this first
    model, and a faster model is refused. The workers, one for each GPU, stay up until the solver is
    closed or Python ends. Nothing is written to disk. Calls from several threads take turns, and a
    copy in another process starts workers of its own.

    Bad input raises `InputError`, and a worker's fault `WorkerError`. After either, and after
    Ctrl-C, the solver works on. `progress=False` hides the bar that long calls show.
    """

    __module__ = "isofd"

    def __init__(self, run_file: RunFile = None, *, progress: bool = True, **sections: Any) -> None:
        model = sections.get("model")
        self._has_model = not (
            run_file is None
            and isinstance(model, Mapping)
            and "velocity" not in model
            and "max_velocity" in model
        )
        if not self._has_model:
            sections["model"] = {**sections["model"], "velocity": sections["model"]["max_velocity"]}
        super().__init__(Job(run_file, sections), progress)
        observed = self._job.observed
        if observed is not None and observed.shape != self.data_shape:
            self.close()
            raise refusal(
                f"observed has the shape {observed.shape}, but the job's traces have "
                f"{self.data_shape}",
                "pass [shots, receivers, samples], and set time.duration and "
                "output.traces.interval to those of its samples",
            )

    @classmethod
    def _of_job(cls, job: Job, progress: bool) -> Solver:
        solver = cls.__new__(cls)
        solver._has_model = True
        Session.__init__(solver, job, progress)
        return solver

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

    @property
    def velocity(self) -> Floats:
        """The model, or the stack, that the solver was made with: on its grid and in m/s."""
        if not self._has_model:
            raise refusal("this solver was made without a velocity", "give it model.velocity")
        models = self._opened["models"]
        return self._volume("velocity", (models,) if models else ())

    @property
    def wavelet(self) -> Floats:
        """The job's wavelet at `times`: [samples], or [shots, samples] where each has its own."""
        count, samples = self._opened["wavelets"], self._opened["samples"]
        shape = (count, samples) if count > 1 else (samples,)
        values: Floats = self._call(Request("wavelet", outputs={"wavelet": shape}))["wavelet"]
        return values

    def forward(
        self, v: ArrayLike | None = None, *, shots: Shots = None, wavelet: ArrayLike | None = None
    ) -> Floats:
        """The pressure at the receivers, as float32 [shots, receivers, samples].

        `v` is the velocity in m/s at the grid's nodes, in any real dtype and any layout. A stack
        [models, ...] gives [models, shots, receivers, samples]. Without `v`, it is the model that
        the solver was made with.

        `shots` picks shots by their indices from 0, in any order. Where shots differ in their
        number of receivers, the rows left over are zero.

        `wavelet` replaces the job's for this call. It is sampled at `times` from the start of the
        run, as [samples], or with a row for each of the survey's shots.

        The result has the bits that isofd-coord writes for the same job. It is the caller's own,
        and no later call changes it.
        """
        return self._task(v, shots, wavelet).traces("forward")

    def born(
        self,
        v: ArrayLike | None = None,
        dv: ArrayLike | None = None,
        *,
        shots: Shots = None,
        wavelet: ArrayLike | None = None,
    ) -> Floats:
        """J dv, where J is the derivative of `forward` at `v`. `dv` is in m/s.

        Either may be a stack, or both. Without `dv`, it is the job's `imaging.perturbation`.
        Density and the absorbing layers are held fixed, so it is exact for any `dv` that is zero
        on the outermost nodes.
        """
        task = self._task(v, shots, wavelet)
        task.perturb(self._volume("perturbation") if dv is None else dv)
        return task.traces("born")

    def adjoint(
        self,
        v: ArrayLike | None,
        r: ArrayLike,
        *,
        shots: Shots = None,
        wavelet: ArrayLike | None = None,
    ) -> Floats:
        """The transpose of `born`: sum(born(v, dv) * r) is sum(dv * adjoint(v, r)).

        `r` has the shape that `forward` returns. The result has the shape of `v`.
        """
        task = self._task(v, shots, wavelet)
        task.take_data(r, "r")
        return task.images("adjoint").image

    def gradient(
        self,
        v: ArrayLike | None = None,
        observed: ArrayLike | None = None,
        misfit: Misfit = None,
        *,
        shots: Shots = None,
        wavelet: ArrayLike | None = None,
        live: ArrayLike | None = None,
    ) -> tuple[Any, Floats]:
        """The misfit of `forward(v)` against `observed`, and its derivative for each node of `v`.

        The misfit is a float, or for a stack an array with one for each model. `observed` has the
        shape that `forward` returns. It may also serve all models of a stack, or hold all of the
        survey's shots if `shots` picks another number. Without it, the job's `observed` is read.

        `misfit` replaces the job's `imaging.misfit`. "l2" is half the time integral of the squared
        difference, and "correlation" ignores each trace's amplitude. Both follow `imaging.mute`,
        and `live`. That has for each trace whether it counts, or how many of its samples do, or it
        is what the method `live` returns.

        A function (d, observed) -> (value, its derivative for d) gets each model's whole traces.
        Where the job's own files recorded nothing, both are zero and the derivative is ignored.
        """
        task = self._task(v, shots, wavelet)
        if callable(misfit):
            if live is not None:
                raise refusal("live is given with a misfit function", "apply it in that function")
            return task.gradient_of(misfit, observed)
        if misfit is not None and not (isinstance(misfit, str) and misfit in MISFITS):
            raise refusal(
                f"misfit is {misfit!r:.60}",
                'pass "l2", "correlation", or a function (d, observed) -> (value, derivative)',
            )
        task.take_data(observed, "observed", live)
        images = task.images("gradient", misfit=misfit)
        return images.misfit, images.image

    def migrate(
        self,
        v: ArrayLike | None = None,
        observed: ArrayLike | None = None,
        *,
        shots: Shots = None,
        wavelet: ArrayLike | None = None,
        live: ArrayLike | None = None,
    ) -> Floats:
        """The RTM image of `observed`, which is as for `gradient`, in the shape of `v`.

        It is muted, divided by the source illumination and freed of backscatter, and is positive
        where the velocity rises.
        """
        task = self._task(v, shots, wavelet)
        task.take_data(observed, "observed", live)
        return task.images("migrate").image

    def wavelet_adjoint(
        self, v: ArrayLike | None, r: ArrayLike, *, shots: Shots = None, per_shot: bool = False
    ) -> Floats:
        """The transpose of `forward` as a function of its `wavelet`, in which it is linear.

        With a misfit's derivative for the traces as `r`, it is that misfit's derivative for each
        sample of the wavelet: [samples], or with `per_shot` a row for each of the survey's shots.
        A stack gives one for each model. It is exact for changes under 1 / (8 dt) Hz that are
        zero over the first 16 samples and the first 30 steps.
        """
        steps_a_sample = self._opened["interval"] / self._opened["plan"]["dt"]
        task = self._task(v, shots, impulse(self._opened["samples"], steps_a_sample))
        return task.wavelet_adjoint(r, per_shot)

    def illumination(
        self, v: ArrayLike | None = None, *, shots: Shots = None, wavelet: ArrayLike | None = None
    ) -> Floats:
        """The time integral of the pressure squared at each node, summed over the shots."""
        return self._task(v, shots, wavelet).illumination()

    def jacobian(
        self, v: ArrayLike | None = None, *, shots: Shots = None, wavelet: ArrayLike | None = None
    ) -> LinearOperator:
        """`born` and `adjoint` at one model, as a SciPy operator on flattened arrays."""
        from scipy.sparse.linalg import LinearOperator

        task = self._task(v, shots, wavelet)
        if task.stack:
            raise refusal("jacobian is given a stack of models", "pass one, such as v[0]")
        # The caller may go on to change these in place.
        v, wavelet = (None if given is None else np.array(given) for given in (v, wavelet))
        picked, grid, data = task.picked, self.grid_shape, task.data_shape
        return LinearOperator(
            (math.prod(data), math.prod(grid)),
            matvec=lambda dv: self.born(
                v, _shaped(dv, grid), shots=picked, wavelet=wavelet
            ).ravel(),
            rmatvec=lambda r: self.adjoint(
                v, _shaped(r, data), shots=picked, wavelet=wavelet
            ).ravel(),
            dtype=np.float32,
        )

    def observed(self, *, shots: Shots = None) -> Floats:
        """The job's `observed` at `times`, in the shape that `forward` returns.

        Only these shots are read. What was not recorded is zero.
        """
        return self._read_observed(shots)[0]

    def live(self, *, shots: Shots = None) -> Array:
        """What was recorded of each of those traces, for `gradient` and `migrate`.

        A trace counts from the sample `live["start"]` to before `live["end"]`, which is 0 for a
        dead one.
        """
        return self._read_observed(shots)[1]

    def share(self, traces: ArrayLike) -> Floats:
        """A float32 copy in the workers' memory, which later calls read without copying it."""
        array = real_array(traces, "traces")
        shape = array.shape or (1,)
        shared = self._shared_array(shape)
        copy_array(shared, array.reshape(shape))
        return shared

    def __enter__(self) -> Solver:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self._is_closed else f"on {self.plan['backend']}"
        return f"<isofd.Solver: grid {self.grid_shape}, data {self.data_shape}, {state}>"

    def _read_observed(self, shots: Shots) -> tuple[Floats, Array]:
        task = Task(self._call, self._shapes(), None, shots, None, self._job.observed)
        return task.read_observed()

    def _weights(self, shots: Shots, live: Array) -> Floats:
        return Task(self._call, self._shapes(), None, shots, None).weights(live)

    def _shapes(self) -> ArrayShapes:
        return ArrayShapes(self.grid_shape, self.data_shape, self._opened["models"])

    def _shared_array(self, shape: tuple[int, ...]) -> Floats:
        """With any values in it."""
        shared: Floats = self._call(Request("sync", outputs={"shared": shape}))["shared"]
        return shared

    def _volume(self, name: str, stack: tuple[int, ...] = ()) -> Floats:
        outputs = {"volume": (*stack, *self.grid_shape)}
        values: Floats = self._call(Request("volume", {}, outputs, {"name": name}))["volume"]
        return values

    def _task(self, v: ArrayLike | None, shots: Shots, wavelet: ArrayLike | None) -> Task:
        if v is None and not self._has_model:
            raise refusal("this solver was made without a velocity", "pass one: forward(v)")
        return Task(self._call, self._shapes(), v, shots, wavelet, self._job.observed)


def _shaped(vector: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
    """SciPy may pass a column, or a matrix, which cannot take more axes."""
    return np.asarray(vector).reshape(shape)
