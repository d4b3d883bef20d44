"""Reads what `isofd-coord --export` writes. docs/geometry.md lays the stream out."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from .mapped import Array

VERSION = 1


class ExportError(Exception):
    """Holds the coordinator's own message, which has the place, the value and the remedy."""


@dataclass(frozen=True)
class ExportedShot:
    source: Array  # x, y, z
    record: int
    receivers: Array  # [trace, 3]
    channels: Array
    dead: Array
    values: Array  # [trace, sample]; with no samples where only headers were asked for
    interval_s: float
    delay_s: float


def _read(stream: IO[bytes], dtype: Any, *shape: int) -> Array:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return np.frombuffer(data, dtype).reshape(shape)


def _shots(stream: IO[bytes], count: int) -> Iterator[ExportedShot]:
    for _ in range(count):
        head = _read(stream, np.float64, 8)
        record, traces, samples, interval_s, delay_s = head[3:].tolist()
        rows = _read(stream, np.float64, int(traces), 5)
        values = _read(stream, np.float32, int(traces), int(samples))
        channels, dead = rows[:, 3].astype(np.int32), rows[:, 4] != 0
        yield ExportedShot(
            head[:3], int(record), rows[:, :3], channels, dead, values, interval_s, delay_s
        )


@contextmanager
def exported(
    program: str, what: str, files: Sequence[str | os.PathLike[str]], flags: Sequence[str]
) -> Iterator[tuple[dict[str, Any], Iterator[ExportedShot]]]:
    """The stream's first line, and its shots one at a time."""
    command = [program, "--export", what, *flags, "--", *(os.fspath(file) for file in files)]
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=said)
        assert process.stdout is not None
        try:
            if not (line := process.stdout.readline()):
                raise EOFError
            head = json.loads(line)
            if head["version"] != VERSION:
                raise ExportError(f"{program} is of another release; install the two together")
            yield head, _shots(process.stdout, head["shots"])
        except EOFError:
            status = process.wait()
            said.seek(0)
            message = said.read().decode(errors="replace").strip()
            raise ExportError(message or f"isofd-coord ended with status {status}") from None
        finally:
            process.kill()
            process.wait()
            process.stdout.close()
