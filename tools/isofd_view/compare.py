"""How far two slices, volumes, gathers or runs are apart."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .data import Frames, Gather, Image, Result, Slice, Volume
from .errors import ViewError
from .load import TRACE_STEMS
from .mapped import Array, row_blocks, tables
from .results import FileShot, Run, Shot
from .summary import describe


@dataclass(frozen=True)
class Difference:
    name: str
    result: Result
    reference: Result
    error: float  # relative L2; NaN where a value is not finite
    largest: float  # of any one value
    worst: int  # the frame or trace with the most of the error

    def __str__(self) -> str:
        part = (
            f"frame {self.worst}" if isinstance(self.result, Frames) else f"trace {self.worst + 1}"
        )
        if math.isnan(self.error):
            text = f"values that are not finite, first in {part}"
        elif self.largest == 0:
            text = "relative L2 error 0, all values equal"
        else:
            text = f"relative L2 error {self.error:.3e}, largest difference {self.largest:.3e}"
            text += "" if isinstance(self.result, Image) else f", most in {part}"
        return "; ".join([f"{self.name}: {text}", *_remarks(self.result, self.reference)])


def _same(first: Array, second: Array, within: float) -> bool:
    return bool(np.allclose(first, second, rtol=1e-9, atol=within))


def _remarks(result: Result, reference: Result) -> Iterator[str]:
    """What may well be meant, as when a survey has been moved, but should not go unseen."""
    if result.partial or reference.partial:
        yield "partial results"
    if isinstance(result, Image) and isinstance(reference, Image):
        if result.shots != reference.shots:
            yield "they are sums over other shots"
        if result.axes != reference.axes:
            yield "the grids lie at other places"
    if result.shot is None or reference.shot is None:
        return
    if isinstance(result, Gather) and isinstance(reference, Gather):
        if not math.isclose(result.time.origin, reference.time.origin, abs_tol=1e-9):
            yield "the traces start at other times"
        known = len(result.receivers) and len(reference.receivers)
        if known and not _same(result.receivers, reference.receivers, 1e-3):
            yield "the receivers lie at other places"
    elif isinstance(result, Slice) and isinstance(reference, Slice):
        first, second = result.plane, reference.plane
        if (first.axes, first.place) != (second.axes, second.place):
            yield "the planes lie at other places"
    elif (
        isinstance(result, Volume)
        and isinstance(reference, Volume)
        and result.axes != reference.axes
    ):
        yield "the volumes lie at other places"


def _same_times(result: Result, reference: Result) -> bool:
    if isinstance(result, Gather) and isinstance(reference, Gather):
        known = result.time.unit and reference.time.unit
        return not known or math.isclose(result.time.spacing, reference.time.spacing, rel_tol=1e-6)
    assert isinstance(result, Frames) and isinstance(reference, Frames)
    if result.times_s is None or reference.times_s is None:
        return True
    # Frames fall on the nearest step, so those of runs with another dt are up to a step apart.
    assert result.steps is not None and reference.steps is not None
    dts = (
        result.times_s[-1] / max(result.steps[-1], 1),
        reference.times_s[-1] / max(reference.steps[-1], 1),
    )
    return _same(result.times_s, reference.times_s, 0.51 * sum(dts) * (not math.isclose(*dts)))


def _as_kind_of(bare: Result, other: Result) -> Result:
    """An array with no sidecar is a gather or an image when it is compared with one."""
    if isinstance(bare, Slice) and bare.shot is None and isinstance(other, Image):
        values = bare.values if len(other.axes) == 2 else bare.values[np.newaxis]
        return replace(other, path=bare.path, values=values)
    is_table = isinstance(bare, Slice) and bare.shot is None and len(bare.values) == 1
    if is_table and isinstance(other, Gather):
        return Gather(bare.path, None, bare.values[0], other.time)
    return bare


def _sums(result: Array, reference: Array) -> Array:
    """For each row: the squared difference, the squared reference, and the largest difference."""
    rows = []
    for ours, exact in zip(row_blocks(result), row_blocks(reference)):
        with np.errstate(invalid="ignore", over="ignore"):
            gap = np.abs(ours - exact)
            rows.append(np.column_stack([(gap**2).sum(1), (exact**2).sum(1), gap.max(1)]))
    return np.concatenate(rows)


def _frame_sums(result: Array, reference: Array) -> Array:
    """The same over all the rows of a frame."""
    rows = np.concatenate(list(map(_sums, tables(result), tables(reference))))
    return np.array([*rows[:, :2].sum(0), rows[:, 2].max()])


def compare(name: str, result: Result, reference: Result) -> Difference:
    """Raises ViewError unless the two hold the same kind of thing at the same times."""
    result, reference = _as_kind_of(result, reference), _as_kind_of(reference, result)
    alike = type(result) is type(reference) and result.values.shape == reference.values.shape
    if not alike or result.values.size == 0 or not _same_times(result, reference):
        raise ViewError(
            f"cannot compare {result.path} ({describe(result)}) "
            f"with {reference.path} ({describe(reference)})"
        )
    if isinstance(result, Gather):
        sums = _sums(result.values, reference.values)
    else:
        sums = np.array(list(map(_frame_sums, result.values, reference.values)))
    gap, size = (math.sqrt(total) for total in sums[:, :2].sum(0))
    if not math.isfinite(gap):
        first_bad = int(np.isfinite(sums[:, 0]).argmin())
        return Difference(name, result, reference, math.nan, math.nan, first_bad)
    error = gap / size if size else math.inf if gap else 0.0
    return Difference(name, result, reference, error, sums[:, 2].max(), int(sums[:, 0].argmax()))


def worst_planes(result: Volume, reference: Volume, frame: int) -> tuple[Slice, Slice]:
    """Both cut across y, where that frame differs most."""
    if len(result.axes) == 2:
        return result.cut(), reference.cut()
    rows = map(_sums, result.values[frame], reference.values[frame])
    node = int(np.sum([sums[:, 0] for sums in rows], axis=0).argmax())
    ours, theirs = (item.cut("y", item.axes[1].nodes[node]) for item in (result, reference))
    return ours, theirs


def _title(item: Result) -> str:
    if isinstance(item, Gather):
        return TRACE_STEMS[item.component]
    return f"{'slice' if isinstance(item, Slice) else 'volume'} {item.name}"


def _named_items(shot: Shot) -> dict[str, Result]:
    return {_title(item): item for item in shot.items()}


def compare_shots(result: Shot, reference: Shot) -> Iterator[Difference | str]:
    """A string tells of something that has no counterpart."""
    ours, theirs = _named_items(result), _named_items(reference)
    has_file = isinstance(result, FileShot) or isinstance(reference, FileShot)
    for name in ["traces"] if has_file else {**ours, **theirs}:
        title = f"shot {result.id} {name}"
        if name not in ours or name not in theirs:
            yield f"{title}: only in {(result if name in ours else reference).folder}"
            continue
        try:
            yield compare(title, ours[name], theirs[name])
        except ViewError as error:
            yield f"{title}: {error}"


def compare_runs(result: Run, reference: Run) -> Iterator[Difference | str]:
    ours, theirs = result.image_names(), reference.image_names()
    for name in dict.fromkeys(ours + theirs):
        if name not in ours or name not in theirs:
            yield f"{name}: only in {(result if name in ours else reference).folder}"
            continue
        try:
            yield compare(name, result.image(name), reference.image(name))
        except ViewError as error:
            yield f"{name}: {error}"
    for number in sorted({*result.shots, *reference.shots}):
        if number in result.shots and number in reference.shots:
            yield from compare_shots(result.shots[number], reference.shots[number])
        else:
            holder = result if number in result.shots else reference
            yield f"shot {number}: only in {holder.folder}"
