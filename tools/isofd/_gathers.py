"""Recorded traces, and the geometry of any field file, in the solver's layout."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Union

import numpy as np
from isofd_view.export import ExportedShot, ExportError, exported

from ._arrays import Array, Floats
from ._errors import InputError, refusal, warn
from ._programs import all_cores, find_program

FilePath = Union[str, "os.PathLike[str]"]


@dataclass(frozen=True)
class Gathers:
    """Shots and their traces are in the order that a `Solver` with this geometry has.

    Where shots differ in their number of receivers, the rows left over are not `live`.
    """

    traces: Floats  # [shots, receivers, samples]; zero where not live
    sources: Array  # [shots, 3]: x, y and depth in metres
    receivers: Array  # [shots, receivers, 3]; NaN in the rows left over
    live: Array  # [shots, receivers]
    records: Array  # [shots]: the field's numbers
    channels: Array  # [shots, receivers]
    interval: float  # seconds; 0 where the files give none
    delay: float  # the time of the first sample

    @property
    def times(self) -> Array:
        return self.delay + self.interval * np.arange(self.traces.shape[-1])


def _sampling(shot: ExportedShot) -> str:
    return f"{shot.values.shape[1]} samples at {shot.interval_s} s from {shot.delay_s} s"


def _collect(head: dict[str, Any], shots: Iterable[ExportedShot], ids: Sequence[int]) -> Gathers:
    """`ids` are the shots that are wanted, from 1 and in any order; those that come ascend."""
    shape = len(ids), head["receivers"]
    rows_of: dict[int, list[int]] = {}
    for row, number in enumerate(ids):
        rows_of.setdefault(number, []).append(row)
    gathers, sampling = None, ""
    for number, shot in zip(sorted(rows_of), shots):
        if gathers is None:
            sampling = _sampling(shot)
            gathers = Gathers(
                np.zeros((*shape, head["samples"]), np.float32),
                np.zeros((len(ids), 3)),
                np.full((*shape, 3), np.nan),
                np.zeros(shape, bool),
                np.zeros(len(ids), np.int32),
                np.zeros(shape, np.int32),
                shot.interval_s,
                shot.delay_s,
            )
        if head["samples"] and (
            _sampling(shot) != sampling or shot.values.shape[1] < head["samples"]
        ):
            raise refusal(
                f"the shots differ in their sampling: the first has {sampling}, and not all do",
                "read shots that agree together, with shots=[...]",
            )
        rows, count = rows_of[number], len(shot.dead)
        gathers.traces[rows, :count] = shot.values
        gathers.sources[rows], gathers.records[rows] = shot.source, shot.record
        gathers.receivers[rows, :count] = shot.receivers
        gathers.live[rows, :count], gathers.channels[rows, :count] = ~shot.dead, shot.channels
    assert gathers is not None
    return gathers


def _spans(ids: Iterable[int]) -> str:
    numbers = np.unique(list(ids))
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return ",".join(f"{run[0]}-{run[-1]}" for run in runs)


def read_gathers(
    file: FilePath | Sequence[FilePath],
    *,
    shots: Iterable[int] | None = None,
    samples: bool = True,
    **keys: Any,
) -> Gathers:
    """Reads SEG-Y or SU gathers as they are recorded, with no resampling.

    `file` and `keys` are those of the run file's `geometry`, so `read_gathers(**geometry)` matches
    `Solver(geometry=geometry)`. `shots` are indices from 0, as for `Solver.forward`. With
    `samples=False`, and from SPS or a table, the traces have no samples.
    """
    files = [file] if isinstance(file, (str, os.PathLike)) else list(file)
    flags = [f"--set=geometry.{k}={json.dumps(v, default=_plain)}" for k, v in keys.items()]
    ids = None if shots is None else [operator.index(shot) + 1 for shot in shots]
    if ids is not None:
        if not ids or min(ids) < 1:
            raise refusal("shots is empty, or has a negative index", "give indices from 0")
        flags.append(f"--shots={_spans(ids)}")
    what = "traces" if samples else "headers"
    try:
        with all_cores(), exported(str(find_program()), what, files, flags) as (head, stream):
            for warning in head["warnings"]:
                warn(warning)
            return _collect(head, stream, ids or range(1, head["shots"] + 1))
    except ExportError as error:
        message = str(error).replace("--shots", "shots, counted from 1,")
        raise InputError(message.replace("--set: ", "")) from None


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist()
