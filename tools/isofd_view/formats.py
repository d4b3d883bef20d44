"""The three kinds of file that a run writes: JSON, npy and SEG-Y."""

from __future__ import annotations

import json
import math
import struct
import tokenize
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.lib import format as npy_format

from .errors import ViewError
from .mapped import Array, map_array

Json = dict[str, Any]

NEWEST_FORMAT = 1
SEGY_SUFFIXES = (".sgy", ".segy")
SEGY_FILE_HEADER, SEGY_TRACE_HEADER, SEGY_IEEE = 3600, 240, 5


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong in making sense of a file into one line about that file."""
    try:
        yield
    except OSError as error:
        raise ViewError(f"cannot read {path}: {error.strerror}") from error
    except KeyError as error:
        raise ViewError(f"{path} is not as isofd writes it: it has no {error}") from error
    except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError) as error:
        raise ViewError(f"{path} is not as isofd writes it: {error}") from error


def require_file(path: Path) -> None:
    """Opening a pipe or a device could wait for ever."""
    if not path.is_file():
        raise ViewError(f"{path} {'is not a plain file' if path.exists() else 'does not exist'}")


def read_json(path: Path) -> Json:
    with reading(path):
        require_file(path)
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise ViewError(f"{path} is not valid JSON: {error}") from error
        if not isinstance(content, dict):
            raise ViewError(f"{path} is not a file of isofd's")
        if content["format"] > NEWEST_FORMAT:
            raise ViewError(
                f"{path} has format {content['format']}, and this viewer reads up to "
                f"{NEWEST_FORMAT}; use the isofd-view that came with the run's isofd"
            )
        return content


def read_npy(path: Path) -> Array:
    """Maps the array. A file that is still growing may be longer than its header says."""
    with reading(path):
        require_file(path)
        with path.open("rb") as file:
            numpy_reader: Any = npy_format
            try:
                first_version = numpy_reader.read_magic(file) == (1, 0)
                read_header = getattr(numpy_reader, f"read_array_header_{2 - first_version}_0")
                shape, fortran, dtype = read_header(file)
            except (ValueError, SyntaxError, tokenize.TokenError) as error:
                raise ViewError(f"{path} is not an npy file, or its header is damaged") from error
            offset = file.tell()
        if dtype.kind not in "fiu":
            raise ViewError(f"{path} holds values of type {dtype}, not real numbers")
        needed, size = offset + math.prod(shape) * dtype.itemsize, path.stat().st_size
        if size < needed:
            raise ViewError(
                f"{path} is cut short: its shape {list(shape)} needs {needed:,} bytes, "
                f"and it has {size:,}"
            )
        if fortran:
            return map_array(path, dtype, shape[::-1], offset).T
        return map_array(path, dtype, shape, offset)


def read_segy(path: Path) -> tuple[Array, float]:
    """Maps the traces of a gather as isofd writes it, and gives their interval in seconds."""
    with reading(path):
        require_file(path)
        with path.open("rb") as file:
            header = file.read(SEGY_FILE_HEADER).ljust(SEGY_FILE_HEADER, b"\0")
        interval_us, _, samples, _, code = struct.unpack_from(">5H", header, 3216)
        samples = samples or struct.unpack_from(">I", header, 3268)[0]  # revision 2
        if code != SEGY_IEEE or samples == 0 or interval_us == 0:
            raise ViewError(f"{path} is not a SEG-Y gather in big-endian IEEE, as isofd writes it")
        header_words = SEGY_TRACE_HEADER // 4
        words = header_words + samples
        count, rest = divmod(path.stat().st_size - SEGY_FILE_HEADER, 4 * words)
        if rest:
            raise ViewError(f"{path} is cut short: it ends inside trace {count + 1}")
        traces = map_array(path, ">f4", (count, words), SEGY_FILE_HEADER)
        return traces[:, header_words:], interval_us / 1e6
