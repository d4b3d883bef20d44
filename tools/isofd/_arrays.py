"""Checking the arrays that a user passes, and working on large ones."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import refusal

Array = NDArray[Any]
Floats = NDArray[np.float32]
Shots = Union[Sequence[int], NDArray[Any], slice, int, None]
Part = TypeVar("Part")

MOST_THREADS = 16


def in_threads(work: Callable[[int], Part], count: int) -> list[Part]:
    """`work` of each index below `count`, in order."""
    threads = min(count, len(os.sched_getaffinity(0)), MOST_THREADS)
    if threads <= 1:
        return [work(index) for index in range(count)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, range(count)))


def real_array(value: ArrayLike, name: str) -> Array:
    """`value` as an array of real numbers, without a copy where it is one."""
    if np.ma.is_masked(value):
        raise refusal(f"{name} has masked values", "fill them in, with its method filled()")
    try:
        array = np.asarray(value)
        if array.dtype == object and array.ndim > 0:
            array = array.astype(np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise refusal(
            f"{name} cannot be read as an array: {error}",
            "pass a NumPy array; for a tensor, that is tensor.detach().cpu().numpy()",
        ) from None
    if array.dtype.kind not in "fiu":
        kind = f"an array of {array.dtype}" if array.ndim else f"{value!r:.60}"
        raise refusal(f"{name} is {kind}", "pass an array of real numbers")
    if array.size == 0:
        raise refusal(f"{name} is empty: its shape is {array.shape}", "pass at least one value")
    return array


def model_array(value: ArrayLike, name: str, grid: tuple[int, ...]) -> Array:
    """One volume of the grid's shape, or a stack of them."""
    array = real_array(value, name)
    if array.shape == grid or array.shape[1:] == grid:
        return array
    axes = "x, z" if len(grid) == 2 else "x, y, z"
    hint = f"pass [{axes}], or a stack [models, {axes}]; another grid needs another solver"
    if array.shape == grid[::-1]:
        hint = f"depth comes last: pass {name}.T"
    elif array.shape[1:] == grid[::-1]:
        hint = f"depth comes last: pass {name}.swapaxes(1, -1)"
    elif array.shape[1:] == (1, *grid[::-1]):
        hint = f"if this is [models, 1, z, x], pass {name}[:, 0].swapaxes(1, -1)"
    raise refusal(f"{name} has the shape {array.shape}, but the grid's is {grid}", hint)


def shot_indices(shots: Shots, count: int) -> NDArray[np.int64] | None:
    """The shots that `shots` picks, as it would pick rows of an array; None for all."""
    if shots is None:
        return None
    hint = f"pass indices from 0 to {count - 1}, such as shots=[0]"
    try:
        picked = np.arange(count)[shots] if isinstance(shots, slice) else np.atleast_1d(shots)
    except (TypeError, ValueError):
        raise refusal(f"shots is {shots!r:.60}, which is not a list of indices", hint) from None
    if picked.dtype == bool and picked.shape == (count,):
        picked = np.flatnonzero(picked)
    if picked.size == 0:
        raise refusal("shots picks no shot", hint)
    if picked.ndim != 1 or picked.dtype.kind not in "iu":
        raise refusal(f"shots is {shots!r:.60}, which is not a list of indices", hint)
    outside = picked[(picked < 0) | (picked >= count)]
    if outside.size:
        raise refusal(f"shots has the index {outside[0]}, which is not one of the survey's", hint)
    return picked.astype(np.int64)
