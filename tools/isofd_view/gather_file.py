"""SEG-Y and SU files of any program, and of any number of shots, read with segyio."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .data import Axis, Gather
from .errors import ViewError, counted
from .formats import SEGY_SUFFIXES, reading, require_file
from .mapped import Array, map_array, release

SUFFIXES = (*SEGY_SUFFIXES, ".su")
NEEDS_SEGYIO = (
    "other programs' files need segyio: pip install segyio, or apt-get install python3-segyio"
)
FOOT_M = 0.3048
DEAD = (2, 3)
AUXILIARY = (*range(4, 11), *range(18, 23))
# Bytes of the trace header.
RECORD, SOURCE_X, RECEIVER_X = 9, 73, 81
RECEIVER_ELEVATION, SOURCE_ELEVATION, SOURCE_DEPTH = 41, 45, 49
SHORT_FIELDS = KIND, DEPTH_SCALAR, SCALAR, DELAY, INTERVAL, DELAY_SCALAR = 29, 69, 71, 109, 117, 215


def has_segyio() -> bool:
    return find_spec("segyio") is not None


def _scaled(values: Array, scalars: Array) -> Array:
    sizes = np.maximum(np.abs(scalars), 1).astype(float)
    return np.asarray(np.where(scalars < 0, values / sizes, values * sizes))


class GatherFile:
    """Shots are as `geometry` has them: one for each record number and source position."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_su = path.suffix.lower() == ".su"
        with self._opened() as file:
            self.trace_count, self.samples = int(file.tracecount), len(file.samples)
            self._metres = FOOT_M if not self._is_su and file.bin[3255] == 2 else 1.0
            length = 240 + self.samples * file.dtype.itemsize
        start = path.stat().st_size - self.trace_count * length
        self._bytes = map_array(path, np.uint8, (self.trace_count, length), start)
        everything = slice(None)
        kinds, records = (self._column(everything, byte) for byte in (KIND, RECORD))
        sources = self._positions(everything, SOURCE_X)
        traces = np.flatnonzero(~np.isin(kinds, AUXILIARY))
        keys = np.column_stack([records, sources])
        # Dead traces often have a record number and no positions.
        is_live = ~np.isin(kinds, DEAD + AUXILIARY)
        for trace in np.flatnonzero(np.isin(kinds, DEAD) & ~sources[:, :2].any(axis=1)):
            keys[trace] = next(iter(keys[is_live & (records == records[trace])]), keys[trace])
        _, firsts, groups = np.unique(keys[traces], axis=0, return_index=True, return_inverse=True)
        numbers = firsts.argsort().argsort()[groups.ravel()]
        ends = np.cumsum(np.bincount(numbers))[:-1]
        self._shots = np.split(traces[numbers.argsort(kind="stable")], ends)
        # A section, in which no two traces share a shot, is shown whole.
        self.has_shots = len(firsts) < len(traces)
        if not self.has_shots:
            self._shots = [np.arange(self.trace_count)]
        self._sources = [keys[shot[0], 1:] for shot in self._shots]
        self.records = [int(records[shot[0]]) for shot in self._shots]

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        segyio = import_module("segyio")

        with reading(self.path):
            require_file(self.path)
            with self.path.open("rb") as raw:
                start = raw.read(3600).ljust(3600, b"\0")
            size = self.path.stat().st_size
        if self._is_su:
            is_little = size % (240 + 4 * int.from_bytes(start[114:116], "little")) == 0
        else:
            is_little = start[3224] != 0  # the format code is small
        self._order = "<" if is_little else ">"
        opener = segyio.su.open if self._is_su else segyio.open
        try:
            endian = "little" if is_little else "big"
            with opener(str(self.path), ignore_geometry=True, endian=endian) as file:
                yield file
        except (OSError, RuntimeError, ValueError, IndexError) as error:
            raise ViewError(
                f"{self.path} is not a SEG-Y gather that segyio reads: {error}"
            ) from None

    def _column(self, traces: Any, byte: int) -> Array:
        """segyio 1.8 misreads columns of two-byte fields in little-endian files."""
        size = 2 if byte in SHORT_FIELDS else 4
        field = np.ascontiguousarray(self._bytes[traces, byte - 1 : byte - 1 + size])
        release(self._bytes)
        return np.asarray(field.view(f"{self._order}i{size}")[..., 0], np.int64)

    def _positions(self, traces: Any, x_byte: int) -> Array:
        if x_byte == SOURCE_X:
            depths = self._column(traces, SOURCE_DEPTH) - self._column(traces, SOURCE_ELEVATION)
        else:
            depths = -self._column(traces, RECEIVER_ELEVATION)
        scalars = self._column(traces, SCALAR)
        x, y = (_scaled(self._column(traces, byte), scalars) for byte in (x_byte, x_byte + 4))
        z = _scaled(depths, self._column(traces, DEPTH_SCALAR))
        return np.asarray(self._metres * np.column_stack([x, y, z]))

    def _time(self, file: Any, trace: int) -> Axis:
        interval_us = (not self._is_su and file.bin[3217]) or int(self._column(trace, INTERVAL))
        if not interval_us:
            return Axis("sample", 0.0, 1.0, self.samples, unit="")
        scalar = self._column(trace, DELAY_SCALAR)
        is_scalar = not self._is_su and abs(int(scalar)) in (10, 100, 1000, 10000)
        delay_ms = _scaled(self._column(trace, DELAY), scalar * is_scalar)
        return Axis("time", float(delay_ms) / 1e3, interval_us % 65536 / 1e6, self.samples, "s")

    def __len__(self) -> int:
        return len(self._shots)

    def gather(self, number: int | None) -> Gather:
        """That shot, from 1; or all the traces as one."""
        traces = np.arange(self.trace_count) if number is None else self._shots[number - 1]
        with self._opened() as file:
            values = np.array([file.trace.raw[trace] for trace in traces.tolist()], np.float32)
            time = self._time(file, int(traces[0]))
        if number is None or not self.has_shots:
            return Gather(self.path, None, values, time)
        receivers = self._positions(traces, RECEIVER_X)
        dead = np.isin(self._column(traces, KIND), DEAD)
        source = self._sources[number - 1]
        gather = Gather(self.path, number, values, time, dead=dead, record=self.records[number - 1])
        if not receivers.any():
            return gather
        dimensions = 3 if receivers[:, 1].any() or source[1] else 2
        return replace(gather, receivers=receivers, source=source, dimensions=dimensions)

    def describe(self) -> str:
        shots = f"{counted(len(self), 'shot')}, " if self.has_shots else ""
        return f"{shots}{counted(self.trace_count, 'trace')} of {counted(self.samples, 'sample')}"
