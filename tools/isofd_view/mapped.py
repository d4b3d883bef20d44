"""Arrays mapped from files, and ways through them that hold little in memory."""

from __future__ import annotations

import math
import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BLOCK_VALUES = 1 << 19
MAPPED_BYTES = 1 << 25


def map_array(path: Path, dtype: Any, shape: tuple[int, ...], offset: int) -> Array:
    """A read-only view of a file, which is read only where it is looked at."""
    if math.prod(shape) == 0:
        return np.zeros(shape, dtype)
    with path.open("rb") as file:
        pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.ndarray(shape, dtype, buffer=pages, offset=offset)


def release(values: Array) -> None:
    """Hands a mapped array's pages back to the system. They are read again when next needed."""
    owner: Any = values
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap):
        owner.madvise(mmap.MADV_DONTNEED)


def copy_out(view: Array) -> Array:
    """Part of a mapped table, as float64. However scattered, it keeps few pages in memory."""
    copy = np.empty(view.shape)
    # Partial traces lie in the file by time and finished ones by receiver: follow the file.
    source, target = (view.T, copy.T) if view.strides[0] < view.strides[1] else (view, copy)
    rows = max(1, MAPPED_BYTES // max(1, source.strides[0]))
    for first in range(0, len(source), rows):
        target[first : first + rows] = source[first : first + rows]
        release(view)
    return copy


def row_blocks(values: Array, multiple: int = 1) -> Iterator[Array]:
    """Copies of consecutive rows of a table, a few megabytes and a `multiple` of rows at a time."""
    rows = max(1, BLOCK_VALUES // max(1, values.shape[1]) // multiple) * multiple
    for first in range(0, len(values), rows):
        yield copy_out(values[first : first + rows])


def shrink(plane: Array, most: int) -> Array:
    """A copy with at most `most` values a side. Averaging keeps short waves from aliasing."""
    # Three values across a pixel are enough for that, and bound the work on a huge plane.
    a, b = (math.ceil(count / (3 * most)) for count in plane.shape)
    plane = plane[a // 2 :: a, b // 2 :: b]
    factors = [math.ceil(count / most) for count in plane.shape]
    parts = []
    for block in row_blocks(plane, factors[0]):
        means = block
        for axis, factor in enumerate(factors):
            starts = np.arange(0, means.shape[axis], factor)
            widths = np.diff(starts, append=means.shape[axis])
            with np.errstate(invalid="ignore"):
                means = np.add.reduceat(means, starts, axis) / np.expand_dims(widths, 1 - axis)
        parts.append(means)
    return np.concatenate(parts)


def spread(count: int, most: int) -> list[int]:
    """Indices below `count`: all, or `most` of them evenly spread with both ends."""
    return [round(index) for index in np.linspace(0, count - 1, min(count, most)).tolist()]


def tables(values: Array) -> Iterator[Array]:
    """Views over the last two axes, one for each index of the others."""
    return (values[index] for index in np.ndindex(values.shape[:-2]))


def value_range(values: Array) -> tuple[float, float]:
    """The least and the greatest value, both NaN if any is."""
    ends = np.array([(b.min(), b.max()) for table in tables(values) for b in row_blocks(table)])
    return float(ends.min()), float(ends.max())
