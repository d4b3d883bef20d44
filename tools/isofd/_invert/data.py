"""The recorded traces, in groups of shots, and their filtering for a stage."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from scipy import signal

from .._arrays import Array, Floats, in_threads
from .._solver import Solver

# It does not depend on the machine, since it decides the order of sums.
GROUP_BYTES = 4 << 30
FILTER_ORDER = 6
Prepared = TypeVar("Prepared")


def available_bytes() -> int:
    return 1024 * int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0])


@dataclass(frozen=True)
class ShotGroup:
    shots: range
    traces: Floats  # [shots, receivers, samples]
    live: Array  # as Solver.live gives it


class LowPass:
    """A causal filter commutes with modelling, and with the cut at a record's end.

    So filtered data are exactly those of the filtered wavelet, which a zero-phase filter would
    spread to before t = 0. It does not commute with a mute, or with a record's late start.
    """

    def __init__(self, corner_hz: float | None, interval_s: float) -> None:
        self._sections = None
        if corner_hz:
            self._sections = signal.butter(FILTER_ORDER, corner_hz, fs=1 / interval_s, output="sos")

    def __call__(self, traces: Floats) -> Floats:
        if self._sections is None:
            return traces
        return np.asarray(signal.sosfilt(self._sections, traces), np.float32)

    def transposed(self, traces: Floats) -> Floats:
        return self(traces[..., ::-1])[..., ::-1]


UNFILTERED = LowPass(None, 1)


class Recordings:
    """The job's `observed`. A survey of one group is read once, and a larger one at each pass."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        count, gather_bytes = solver.data_shape[0], 4 * math.prod(solver.data_shape[1:])
        size = max(GROUP_BYTES // gather_bytes, 1)
        self.groups = [range(first, min(first + size, count)) for first in range(0, count, size)]
        self.size_bytes = count * gather_bytes
        self._only: ShotGroup | None = None
        self.starts_late = False
        self.live_shots: list[int] = []
        sums = []
        for group in map(self.read, self.groups):
            self.live_shots += compress(group.shots, group.live["end"].max(axis=1))
            sums += [*_checksums(group.traces), zlib.crc32(group.live.tobytes())]
            self.starts_late |= bool((group.live["start"] > 0).any())
        self.checksum = f"{zlib.crc32(np.array(sums, '<u4').tobytes()):08x}"

    def read(self, shots: range) -> ShotGroup:
        group = self._only or ShotGroup(shots, *self._solver._read_observed(shots))
        if len(self.groups) == 1:
            self._only = group
        return group

    def filtered(self, shots: range, low_pass: LowPass) -> ShotGroup:
        """In memory that the workers read as it is."""
        group = self.read(shots)
        traces = self._solver._shared_array(group.traces.shape)
        in_threads(lambda row: np.copyto(traces[row], low_pass(group.traces[row])), len(shots))
        return ShotGroup(shots, traces, group.live)


def _checksums(traces: Floats) -> list[int]:
    return in_threads(lambda row: zlib.crc32(traces[row].data), len(traces))


class PreparedGroups(Generic[Prepared]):
    """What a stage makes of each group. It is kept while there is room, and else made again."""

    def __init__(self, recordings: Recordings, prepare: Callable[[range], Prepared]) -> None:
        self._groups, self._prepare = recordings.groups, prepare
        self._kept: dict[range, Prepared] = {}
        self._keeps = keeps_prepared(recordings)

    def __iter__(self) -> Iterator[Prepared]:
        for shots in self._groups:
            prepared = self._kept[shots] if shots in self._kept else self._prepare(shots)
            if self._keeps:
                self._kept[shots] = prepared
            yield prepared


def keeps_prepared(recordings: Recordings) -> bool:
    return len(recordings.groups) == 1 or 4 * recordings.size_bytes < available_bytes()
