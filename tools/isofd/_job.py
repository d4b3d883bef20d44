"""A run file and keywords, as the coordinator takes them: overrides and named arrays."""

from __future__ import annotations

import json
import numbers
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Union

import numpy as np

from ._arrays import Array, real_array
from ._errors import InputError, refusal

RunFile = Union[str, "os.PathLike[str]", None]

# These keywords replace what the run file has. The keys of any other are set one by one.
WHOLE = ("shots", "receivers", "streamer", "geometry")
FILE_SECTIONS = ("geometry", "observed")
POINT_LISTS = ("shots", "receivers", "streamer")
VOLUMES = ("model.velocity", "model.density", "model.q", "imaging.perturbation")
PATH_KEYS = ("file", "directory")
# A larger array is not copied for the rare case that its job has to be opened again.
MOST_COPIED_BYTES = 64 << 20
MOST_AXES = 4

_FLAGS = [
    (r"; on the command line, --set .*", ""),
    (r"(?:add )?--set ([\w.]+)=null", r"set \1 to None"),
    (r"; check its indentation", ""),
    (r"isofd-coord --init", "`isofd-coord --init`"),
    (r"--(resume|overwrite)\b", r"\1=True"),
    (r"--shots\b", "only"),
]


class Job:
    def __init__(self, run_file: RunFile, sections: Mapping[str, Any]) -> None:
        if run_file is None and not sections:
            raise refusal("no job is given", "pass a run file, or its sections as keywords")
        if not isinstance(run_file, (str, os.PathLike, type(None))):
            raise refusal(
                f"the run file is of type {type(run_file).__name__}, and not a path",
                "pass sections as keywords; from a dict, with **sections",
            )
        self._has_file = run_file is not None
        self._is_2d = _dimensions(sections) == 2
        self._arrays: dict[str, Array] = {}
        self._keys: list[str] = []
        self._words = ["" if run_file is None else os.fspath(run_file) or "."]
        # An array of traces stays here, and goes with each call that brings none.
        self.observed = _observed_array(sections.get("observed"))
        if self.observed is not None:
            sections = {name: keys for name, keys in sections.items() if name != "observed"}
        if sections.get("shots") is not None and self._has_file:
            self._set("source.position", None)
        if sections.get("geometry") is not None and self._has_file:
            for rival in ("source.position", *POINT_LISTS):
                self._set(rival, None)
        for name, section in sections.items():
            if name in WHOLE or not isinstance(section, Mapping) or not section:
                self._set(_checked_key(name, "the job"), section)
            else:
                for key, value in section.items():
                    self._set(f"{_checked_key(name, 'the job')}.{_checked_key(key, name)}", value)
        if "\0" in self._words[0]:
            raise InputError(f"the run file's path {self._words[0]!r} holds a zero byte")

    def inputs(self) -> dict[str, tuple[Array, str]]:
        words = b"".join(os.fsencode(word) + b"\0" for word in self._words)
        inputs = {"words": (np.frombuffer(words, np.uint8), "uint8")}
        for name, array in self._arrays.items():
            is_single = np.can_cast(array.dtype, np.float32)
            inputs[name] = array, "float32" if is_single else "float64"
        return inputs

    def keep_arrays(self) -> None:
        """Guards against the caller's changing them in place."""
        for name, array in self._arrays.items():
            if array.nbytes <= MOST_COPIED_BYTES:
                self._arrays[name] = array.copy()
        if self.observed is not None:
            self.observed = self.observed.astype(np.float32, order="C")

    def reword(self, message: str) -> str:
        """A message of the coordinator's, in terms of keywords."""
        place, _, rest = message.partition(": ")
        fact = rest.partition("\n")[0]
        section = place.partition(".")[0]
        if place == "<keywords>" or (place in self._keys and re.search(rf"\b{section}\b", fact)):
            message = rest
        for name, array in self._arrays.items():
            message = message.replace(
                f"{name} does not have the shape", f"{name} is {array.shape}, not"
            )
        if self._arrays and "`file`" in message:
            message += '\n  an array takes such keys in a dict: {"file": array, "key": value}'
        for pattern, replacement in _FLAGS:
            message = re.sub(pattern, replacement, message)
        return message

    def _set(self, key: str, value: Any) -> None:
        if isinstance(value, Mapping) and not value and "." not in key:
            return
        self._keys.append(key)
        self._words.append(f"{key}={json.dumps(self._plain(value, key), ensure_ascii=False)}")

    def _plain(self, value: Any, key: str) -> Any:
        """`value` as JSON, which is YAML too."""
        last = key.rpartition(".")[2].partition("[")[0]
        if isinstance(value, os.PathLike) or (
            isinstance(value, str) and (last in PATH_KEYS or key in FILE_SECTIONS)
        ):
            path = os.fspath(value)
            # As anywhere in Python, it starts from the working folder and not the run file's.
            path = str(Path(path).expanduser().absolute()) if self._has_file else path
            return path if last in (*PATH_KEYS, "merge") else {"file": path}
        if value is None or isinstance(value, (str, bool)):
            return value
        if isinstance(value, numbers.Real):
            return _number(value)
        if isinstance(value, Mapping):
            return self._plain_mapping(value, key)
        if key in FILE_SECTIONS and isinstance(value, (list, tuple)):
            return {"file": self._plain(value, f"{key}.file")}
        if key in POINT_LISTS:
            value = _points(value, key)
        if hasattr(value, "__array__") or (key in VOLUMES and isinstance(value, (list, tuple))):
            return self._plain_array(value, key, last)
        if isinstance(value, (list, tuple, range)):
            return [self._plain(item, f"{key}[{index}]") for index, item in enumerate(value)]
        raise refusal(
            f"{key} is of type {type(value).__name__}",
            "give a number, a string, a list, a dict or an array",
        )

    def _plain_mapping(self, mapping: Mapping[str, Any], key: str) -> dict[str, Any]:
        plain: dict[str, Any] = {}
        for name, value in mapping.items():
            if (name == "samples" and key.endswith(".wavelet") and "file" not in mapping) or (
                name == "file" and hasattr(value, "__array__")
            ):
                plain["file"] = self._add_array(value, key)
            else:
                plain[name] = self._plain(value, f"{key}.{_checked_key(name, key)}")
        if isinstance(plain.get("file"), str) and key == "source.wavelet":
            has_array = plain["file"] in self._arrays
            if has_array and plain.get("dt") is None:
                raise _no_interval()
        return plain

    def _plain_array(self, value: Any, key: str, last: str) -> Any:
        if isinstance(value, np.bool_):
            return bool(value)
        if key == "source.wavelet":
            raise _no_interval()
        array = real_array(value, key)
        if array.ndim == 0:
            return _number(array[()])
        if array.ndim == 1 and key in VOLUMES:
            raise refusal(f"{key} has the shape {array.shape}", "pass [x, z] or [x, y, z]")
        if array.ndim == 1 and key in POINT_LISTS and len(array) > 3:
            raise refusal(
                f"{key} has the shape {array.shape}", "give each point a row of x, z or of x, y, z"
            )
        if array.ndim == 1 or last == "array":
            return self._plain(list(array), key)
        is_stack = key == "model.velocity" and array.ndim == 3 and self._is_2d
        return {"file": self._add_array(array, key), **({"stack": True} if is_stack else {})}

    def _add_array(self, value: Any, key: str) -> str:
        array = real_array(value, key)
        if not 1 <= array.ndim <= MOST_AXES:
            raise refusal(f"{key} has the shape {array.shape}", f"pass one to {MOST_AXES} axes")
        self._arrays[f"<{key}>"] = array
        return f"<{key}>"


def _dimensions(sections: Mapping[str, Any]) -> int | None:
    """By the keywords' shots, which tell a stack of 2D models from one in 3D."""
    shots = _points(sections.get("shots"), "shots")
    if shots is None and isinstance(sections.get("source"), Mapping):
        shots = _points([sections["source"].get("position")], "shots")
    shape: tuple[int, ...] = getattr(shots, "shape", ())
    return shape[-1] if shape else None


def _observed_array(section: Any) -> Array | None:
    given: Any = section.get("file") if isinstance(section, Mapping) else section
    first = given[0] if isinstance(given, (list, tuple)) and given else given
    if not (hasattr(first, "__array__") or isinstance(first, (list, tuple))) or isinstance(
        first, str
    ):
        return None
    if isinstance(section, Mapping) and len(section) > 1:
        raise refusal(
            f"observed is an array, which takes no key {min(set(section) - {'file'})}",
            "its samples are at solver.times, and its points are the job's",
        )
    return real_array(given, "observed")


def _checked_key(key: object, parent: str) -> str:
    if not isinstance(key, str) or not re.fullmatch(r"[A-Za-z_]\w*", key):
        raise refusal(f"{parent} has the unknown key {key!r}", "nest a dict for each level of keys")
    return key


def _number(value: Any) -> int | float:
    """By its shortest digits, so that a float32 of 0.002 means 0.002."""
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(str(value) if isinstance(value, np.floating) else value)


def _no_interval() -> InputError:
    return refusal(
        "source.wavelet has samples, but not their interval",
        'give it as {"samples": array, "dt": seconds}',
    )


def _points(value: Any, key: str) -> Any:
    """A list of points, or of each shot's receivers, as one array; anything else as it is."""
    if not isinstance(value, (list, tuple)) or not value:
        return value
    try:
        rows = [np.asarray(row, np.float64) for row in value]
    except (TypeError, ValueError, RuntimeError):
        return value
    if len({(row.ndim, row.shape[-1:]) for row in rows}) > 1 or rows[0].ndim == 0:
        return value
    if rows[0].ndim != 2 or key != "receivers":
        return np.vstack(rows)
    # Rows of NaN at the end stand for receivers that a shot does not have.
    padded = np.full((len(rows), max(map(len, rows)), rows[0].shape[1]), np.nan)
    for shot, row in zip(padded, rows):
        shot[: len(row)] = row
    return padded
