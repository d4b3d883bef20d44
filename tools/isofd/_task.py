"""One call of a solver: its checked arrays, and the requests that they become."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array, Floats, Shots, model_array, real_array, shot_indices
from ._coordinator import Reply, Request
from ._errors import refusal, warn
from ._wavelets import correlations

Shape = tuple[int, ...]
# The samples of a trace that count, as TraceWindow in proto/imaging.h.
WINDOW = np.dtype([("start", np.float32), ("end", np.int32)])


@dataclass(frozen=True)
class ArrayShapes:
    grid: Shape
    data: Shape  # of one model's traces
    own_models: int  # 0 unless the job's model is a stack


@dataclass
class Images:
    misfit: Any  # a float, or an array for a stack
    image: Floats


class Task:
    def __init__(
        self,
        call: Callable[[Request], Reply],
        shapes: ArrayShapes,
        v: ArrayLike | None,
        shots: Shots,
        wavelet: ArrayLike | None,
        observed: Array | None = None,
    ) -> None:
        """`observed` is the job's, where that is an array."""
        self._call, self._shapes, self._own_observed = call, shapes, observed
        self._inputs: dict[str, tuple[Array, str]] = {}
        self._options: dict[str, Any] = {}
        self._shot_count, self._gather = shapes.data[0], shapes.data[1:]
        self.stack: Shape = (shapes.own_models,) if shapes.own_models else ()
        if v is not None:
            velocity = model_array(v, "v", shapes.grid)
            self._inputs["v"] = velocity, "float32"
            self.stack = velocity.shape[: -len(shapes.grid)]
        picked = shot_indices(shots, self._shot_count)
        self.picked = np.arange(self._shot_count) if picked is None else picked
        # For each model and each picked shot, its row in the data.
        self._rows: Array | None = None
        if wavelet is not None:
            self._inputs["wavelet"] = self._checked_wavelet(wavelet), "float32"

    @property
    def data_shape(self) -> Shape:
        return *self.stack, len(self.picked), *self._gather

    def perturb(self, dv: ArrayLike) -> None:
        change = model_array(dv, "dv", self._shapes.grid)
        stack = change.shape[: -len(self._shapes.grid)]
        if stack and not self.stack and "v" in self._inputs:
            self._inputs["v"] = np.broadcast_to(self._inputs["v"][0], change.shape), "float32"
            self.stack = stack
        if stack and stack != self.stack:
            raise refusal(
                f"dv is a stack of {stack[0]}, but there are {math.prod(self.stack)} models",
                "pass one dv, or one for each model in v",
            )
        self._inputs["dv"] = change, "float32"

    def take_data(self, given: ArrayLike | None, name: str, live: ArrayLike | None = None) -> None:
        """With None it is the job's `observed`, whose files the coordinator reads."""
        if given is None and name == "observed":
            if self._own_observed is None:
                if live is not None:
                    raise refusal("live is given without observed", "pass the traces too")
                return
            data = self._own_observed
            self._rows = np.tile(self.picked, (math.prod(self.stack), 1))
        else:
            data = real_array(given, name)  # type: ignore[arg-type]
            self._rows = self._find_rows(data, name)
        self._inputs["data"] = data, "float32"
        self._options["name"] = name
        if live is not None:
            self._inputs["live"] = _windows_of(live, data.shape).view(np.int64), "int64"

    def read_observed(self) -> tuple[Floats, Array]:
        """The job's, with a WINDOW for each trace."""
        if self._own_observed is not None:
            traces = self._own_observed[self.picked].astype(np.float32)
            return traces, _windows_of(np.ones(traces.shape[:-1], bool), traces.shape)
        shots, places = np.unique(self.picked, return_inverse=True)
        shape = len(shots), *self._gather
        outputs = {"observed": shape, "live": shape[:-1]}
        reply = self._call(Request("observed", {"shots": (shots, "int64")}, outputs))
        order = slice(None) if np.array_equal(shots, self.picked) else places
        return reply["observed"][order], reply["live"].view(WINDOW)[order]

    def weights(self, live: Array) -> Floats:
        """What the misfit multiplies each sample by, under the job's mute. No shot may repeat."""
        inputs = {"shots": (self.picked, "int64"), "live": (live.view(np.int64), "int64")}
        request = Request("weights", inputs, {"weights": (len(self.picked), *self._gather)})
        weights: Floats = self._call(request)["weights"]
        return weights

    def traces(self, type: str) -> Floats:
        picked, repeats = self.picked, None
        distinct, places = np.unique(picked, return_inverse=True)
        if len(distinct) < len(picked):
            picked, repeats = distinct, places
        inputs = {**self._inputs, "shots": (picked, "int64")}
        shape = *self.stack, len(picked), *self._gather
        traces: Floats = self._call(Request(type, inputs, {"traces": shape}))["traces"]
        return traces if repeats is None else traces.take(repeats, axis=len(self.stack))

    def images(self, type: str, **options: Any) -> Images:
        if type == "migrate" and len(set(self.picked.tolist())) < len(self.picked):
            raise refusal("shots picks a shot twice", "migrate each shot once")
        sums = self._summed(type, self._image_outputs(), options)
        return Images(sums["misfits"] if self.stack else float(sums["misfits"][0]), sums["image"])

    def illumination(self) -> Floats:
        """It comes with a gradient, which here is against silence."""
        self._inputs["data"] = np.zeros(self._gather, np.float32), "float32"
        self._options["name"] = "silence"
        self._rows = np.zeros((math.prod(self.stack), len(self.picked)), np.int64)
        outputs = self._image_outputs()
        outputs["illumination"] = outputs["image"]
        sums = self._summed("gradient", outputs, {"misfit": "l2", "illuminates": True})
        illumination: Floats = sums["illumination"]
        return illumination

    def wavelet_adjoint(self, r: ArrayLike, per_shot: bool) -> Floats:
        """The task's wavelet must be the impulse."""
        data = real_array(r, "r")
        rows = self._find_rows(data, "r")
        gathers = data.reshape(-1, *self._gather)
        responses = self.traces("forward").reshape(-1, *self._gather)
        centre = int(self._inputs["wavelet"][0].argmax())
        shares = correlations([gathers[row] for row in rows.ravel()], list(responses), centre)
        if not np.isfinite(shares).all():
            raise refusal(
                "r has values that are not finite", "pass finite ones, and zeros for a dead trace"
            )
        sums = np.zeros((len(rows), self._shot_count, self._gather[-1]))
        np.add.at(sums.swapaxes(0, 1), self.picked, shares.reshape(*rows.shape, -1).swapaxes(0, 1))
        total = sums if per_shot else sums.sum(axis=1)
        return total.reshape(*self.stack, *total.shape[1:]).astype(np.float32)

    def gradient_of(
        self, misfit: Callable[..., Any], observed: ArrayLike | None
    ) -> tuple[Any, Floats]:
        """For a misfit function, which is called once for each model."""
        unrecorded = None
        if observed is None:
            recorded, live = self.read_observed()
            unrecorded = ~is_live(live, self._gather[-1])
            rows = self._find_rows(recorded, "the job's observed")
        else:
            recorded = real_array(observed, "observed")
            rows = self._find_rows(recorded, "observed")
        recorded = recorded.reshape(-1, *self._gather)
        traces = self.traces("forward")
        values, derivatives = [], []
        for own, modelled in zip(rows, traces if self.stack else [traces]):
            is_run = np.array_equal(own, own[0] + np.arange(len(own)))
            theirs = recorded[own[0] : own[-1] + 1] if is_run else recorded[own]
            if unrecorded is not None:
                modelled[unrecorded] = 0
            value, derivative = _checked_misfit(misfit(modelled, theirs), modelled.shape)
            values.append(value)
            derivatives.append(
                derivative if unrecorded is None else np.where(unrecorded, 0, derivative)
            )
        self.take_data(np.stack(derivatives) if self.stack else derivatives[0], "the derivative")
        return np.array(values) if self.stack else values[0], self.images("adjoint").image

    def _image_outputs(self) -> dict[str, Shape]:
        return {"misfits": (math.prod(self.stack),), "image": (*self.stack, *self._shapes.grid)}

    def _summed(self, type: str, outputs: dict[str, Shape], options: dict[str, Any]) -> Reply:
        sums: Reply = {}
        for inputs in self._rounds():
            reply = self._call(Request(type, inputs, outputs, {**self._options, **options}))
            sums = {name: sums[name] + reply[name] if sums else reply[name] for name in outputs}
        return sums

    def _rounds(self) -> Iterator[dict[str, tuple[Array, str]]]:
        """The inputs of each request. There is one, unless a shot is picked more than once.

        Its shots ascend, so that the sum has the same bits in whatever order they were picked.
        """
        left = np.arange(len(self.picked))
        while left.size:
            shots, first = np.unique(self.picked[left], return_index=True)
            inputs = {**self._inputs, "shots": (shots, "int64")}
            if self._rows is not None:
                rows = np.zeros((len(self._rows), self._shot_count), np.int64)
                rows[:, shots] = self._rows[:, left[first]]
                inputs["rows"] = rows, "int64"
            yield inputs
            left = np.delete(left, first)

    def _find_rows(self, data: Array, name: str) -> Array:
        """Data have a row for each picked shot. Only `observed` may be the whole survey's."""
        count, models = len(self.picked), math.prod(self.stack)
        layouts = {self._shot_count: self.picked} if name == "observed" else {}
        layouts[count] = np.arange(count)
        picking = f"{name}[{':, ' * (data.ndim > len(self._gather) + 1)}shots]"
        for stack in (self.stack, ()):
            for shots, own in layouts.items():
                if data.shape != (*stack, shots, *self._gather):
                    continue
                if name == "observed" and shots == self._shot_count and (own != self.picked).any():
                    warn(
                        "shots has as many entries as the survey, in another order, so the rows of "
                        "observed are taken to be in the order of shots\n"
                        f"  hint: if they are in the survey's order, pass {picking}"
                    )
                rows: Array = own + np.arange(models)[:, None] * (shots if stack else 0)
                return rows
        hint = "pass the shape that forward returns, with samples at solver.times"
        if data.shape[:-2] + data.shape[:-3:-1] == self.data_shape:
            hint = f"time comes last: pass {name}.swapaxes(-1, -2)"
        elif data.shape == self._gather and count == 1:
            hint = f"shots come first: pass {name}[None]"
        elif data.shape[-3:] == self._shapes.data and count != self._shot_count:
            hint = f"it needs a row for each picked shot: pass {picking}"
        raise refusal(
            f"{name} has the shape {data.shape}, but these traces' is {self.data_shape}", hint
        )

    def _checked_wavelet(self, wavelet: ArrayLike) -> Array:
        array = real_array(wavelet, "wavelet")
        samples = self._gather[-1]
        if array.shape in ((samples,), (self._shot_count, samples)):
            return array
        raise refusal(
            f"wavelet has the shape {array.shape}, and not {(samples,)}",
            f"sample it at solver.times; one for each of the survey's shots is "
            f"{(self._shot_count, samples)}",
        )


def is_live(live: Array, samples: int) -> Array:
    """For each sample of the traces that have these windows."""
    indices = np.arange(samples)
    return np.asarray((live["start"][..., None] <= indices) & (indices < live["end"][..., None]))


def _windows_of(live: ArrayLike, data: Shape) -> Array:
    """A WINDOW for each trace."""
    array = np.asarray(live)
    is_known = array.dtype == WINDOW or array.dtype.kind in "biu"
    if not is_known or not array.ndim or array.shape != data[:-1][-array.ndim :]:
        raise refusal(
            f"live is an array of {array.dtype} with the shape {array.shape}",
            f"pass a boolean for each trace of observed, in the shape {data[:-1]}",
        )
    # A mask of ones would keep one sample of each trace.
    if array.dtype.kind in "iu" and array.max() == 1:
        raise refusal("live holds the numbers 0 and 1", "pass live.astype(bool)")
    windows = np.empty(data[:-1], WINDOW)
    if array.dtype == WINDOW:
        windows[...] = array
    else:
        windows["start"] = -np.inf
        windows["end"] = array * data[-1] if array.dtype == bool else array.clip(0, data[-1])
    return windows


def _checked_misfit(result: Any, shape: Shape) -> tuple[float, Array]:
    hint = "return a number and an array in the shape of d"
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        raise refusal(f"the misfit function returned {type(result).__name__}, not a pair", hint)
    value = real_array(result[0], "the misfit function's value")
    derivative = real_array(result[1], "the misfit function's derivative")
    if value.size != 1 or derivative.shape != shape:
        raise refusal(
            f"the misfit function returned the shapes {value.shape} and {derivative.shape}, "
            f"for a d of {shape}",
            hint,
        )
    return float(value.item()), derivative
