"""One result file and its sidecar, as a Slice, a Volume, an Image or a Gather."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .data import (
    AXIS_NAMES,
    COMPONENTS,
    IMAGE_NAMES,
    Axis,
    Frames,
    Gather,
    Image,
    Plane,
    Result,
    Slice,
    Volume,
    no_points,
)
from .errors import ViewError
from .formats import SEGY_SUFFIXES, Json, read_json, read_npy, read_segy, reading
from .mapped import Array

PARTIAL = "partial-"
TRACE_STEMS = {name: "traces" if name == "p" else f"traces-{name}" for name in COMPONENTS}


def _numbers(values: Any) -> Array:
    numbers = np.array(values, np.float64)
    if numbers.ndim == 0 or not np.isfinite(numbers).all():
        raise ValueError("a list of numbers holds something else")
    return numbers


def points_from(rows: Any) -> Array:
    """Rows of x, y, z from positions with two or three entries."""
    points = _numbers(rows)
    if points.size == 0:
        return no_points()
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise ValueError("a position has neither two nor three numbers")
    return points if points.shape[1] == 3 else np.insert(points, 1, 0.0, axis=1)


def live_receivers(record: Json) -> Array:
    return np.delete(points_from(record["receivers"]), np.array(record["dead"], int), axis=0)


def _axis(name: str, origin: float, spacing: float, size: int) -> Axis:
    if not (math.isfinite(origin) and 0 < spacing < math.inf):
        raise ValueError(f"the {name} axis has origin {origin} and spacing {spacing}")
    return Axis(name, float(origin), float(spacing), int(size))


def _require_shape(path: Path, found: tuple[int, ...], described: tuple[int, ...]) -> None:
    if found != described:
        raise ViewError(
            f"{path} does not match its JSON file: it has shape {list(found)} "
            f"where that says {list(described)}"
        )


def _axes(record: Json) -> tuple[Axis, ...]:
    columns = (record[key] for key in ("axes", "origin", "spacing", "shape"))
    return tuple(_axis(*parts) for parts in zip(*columns))


def _model(record: Json, key: str, folder: Path) -> Array | None:
    """A model that is not there is left out, since results get copied without it."""
    path = folder / Path(record[key]).name if record.get(key) else None
    if path is None or not path.exists():
        return None
    values = read_npy(path)
    _require_shape(path, values.shape, tuple(axis.size for axis in _axes(record)))
    return values


def plane_from(record: Json, folder: Path) -> Plane:
    first, second = _axes(record)
    if not {first.name, second.name, record["axis"] or "y"} <= set(AXIS_NAMES):
        raise ValueError("its axes are not x, y or z")
    return Plane(
        axes=(first, second),
        normal=record["axis"],
        at_m=float(record["at"] or 0.0),
        velocity=_model(record, "velocity", folder),
        density=_model(record, "density", folder),
    )


def _receivers_in(folder: Path) -> Array:
    for path in (
        *(folder / f"{stem}.json" for stem in TRACE_STEMS.values()),
        folder / f"{PARTIAL}traces.json",
    ):
        if path.exists():
            with reading(path):
                return live_receivers(read_json(path))
    return no_points()


def _marks(record: Json, folder: Path) -> dict[str, Any]:
    """The fields that a Plane and a Volume both have for what is drawn over the pressure."""
    return {
        "sources": points_from(record["sources"]),
        "receivers": _receivers_in(folder),
        "seams_m": tuple(_numbers(record.get("seams_y", record["seams"])).tolist()),
        "seam_axis": "y" if "seams_y" in record else "x",
    }


def _frames(path: Path, values: Array, record: Json) -> Frames:
    times_s, steps = _numbers(record["times"]), _numbers(record["steps"]).astype(np.int64)
    if times_s.ndim != 1 or times_s.shape != steps.shape:
        raise ValueError("its times and steps do not pair up")
    planned = len(times_s)
    frames = min(planned, len(values)) if record["partial"] else planned
    _require_shape(path, values.shape, (frames, *(axis.size for axis in _axes(record))))
    return Frames(
        path=path,
        name=str(record["name"]),
        shot=int(record["shot"]),
        values=values,
        times_s=times_s[:frames],
        steps=steps[:frames],
        frames_planned=planned if record["partial"] else None,
    )


def _slice(path: Path, values: Array, record: Json) -> Slice:
    plane = replace(plane_from(record, path.parent), **_marks(record, path.parent))
    return Slice(**vars(_frames(path, values, record)), plane=plane)


def _volume(path: Path, values: Array, record: Json) -> Volume:
    if record["axes"] not in (["x", "y", "z"], ["x", "z"]):
        raise ValueError("its axes are neither x, y, z nor x, z")
    return Volume(
        **vars(_frames(path, values, record)),
        **_marks(record, path.parent),
        axes=_axes(record),
        velocity=_model(record, "velocity", path.parent),
        density=_model(record, "density", path.parent),
    )


def _image(path: Path, values: Array, record: Json) -> Image:
    if record["axes"] not in (["x", "y", "z"], ["x", "z"]):
        raise ValueError("its axes are neither x, y, z nor x, z")
    if record["name"] not in IMAGE_NAMES:
        raise ValueError(f"there is no kind of image named {record['name']!r}")
    axes = _axes(record)
    shape = tuple(axis.size for axis in axes)
    if path.suffix.lower() in SEGY_SUFFIXES and values.size == math.prod(shape):
        values = values.reshape(shape)
    _require_shape(path, values.shape, shape)
    return Image(
        **vars(Frames(path, record["name"], None, values[np.newaxis], None, None, None)),
        axes=axes,
        velocity=None,
        density=None,
        sources=points_from(record.get("sources", [])),
        receivers=no_points(),
        seams_m=(),
        seam_axis="x",
        shots=tuple(map(int, record.get("shots", []))),
        shot_count=int(record.get("shot_count", 0)),
        misfit=None if record.get("misfit") is None else float(record["misfit"]),
    )


def _gather(path: Path, values: Array, record: Json) -> Gather:
    reciprocal = bool(record.get("reciprocal"))
    receivers, sources = points_from(record["receivers"]), points_from(record["sources"])
    if reciprocal:
        receivers, sources = sources, receivers
    if record["partial"]:
        # The pressure comes first. The other rows become velocities only when the shot finishes.
        if list(record.get("components", ["p"]))[:1] != ["p"]:
            raise ViewError(f"{path} holds no pressure, and velocities are made when a shot ends")
        values = values[: len(receivers)] if len(record.get("components", [])) > 1 else values
    if len(sources) == 0:
        raise ValueError("it lists no source")
    samples = values.shape[-1] if record["partial"] else int(record["samples"])
    _require_shape(path, values.shape, (len(receivers), samples))
    dead = np.zeros(len(receivers), bool)
    dead[np.array(record["dead"], int)] = True
    return Gather(
        path=path,
        shot=int(record["shot"]),
        values=values,
        time=replace(_axis("time", 0.0, record["interval"], samples), unit="s"),
        receivers=receivers,
        # The first release stored an array's elements alone.
        source=points_from([record["position"]])[0] if "position" in record else sources.mean(0),
        dead=dead,
        dimensions=len(record["sources"][0]),
        partial=bool(record["partial"]),
        corrected=bool(record["dispersion_corrected"]),
        component=str(record.get("component", "p")),
        reciprocal=reciprocal,
    )


READERS: dict[str, Callable[[Path, Array, Json], Result]] = {
    "slice": _slice,
    "volume": _volume,
    "image": _image,
    "traces": _gather,
}


def _without_sidecar(path: Path, values: Array) -> Slice | Gather:
    """Such as a reference to compare with. Its axes count nodes and samples."""
    if values.ndim == 2 and "traces" in path.name:
        return Gather(path, None, values, Axis("Sample", 0.0, 1.0, values.shape[1], unit=""))
    frames = values if values.ndim == 3 else values[np.newaxis]
    first, second = (Axis(n, 0.0, 1.0, size, unit="") for n, size in zip("ij", frames.shape[1:]))
    return Slice(path, path.stem, None, frames, None, None, None, Plane((first, second)))


def _data_beside(sidecar: Path) -> Path:
    for suffix in (".npy", *SEGY_SUFFIXES):
        if sidecar.with_suffix(suffix).exists():
            return sidecar.with_suffix(suffix)
    raise ViewError(f"{sidecar} is not the JSON file of a slice or a gather that lies beside it")


def load(path: Path) -> Result:
    """Takes an npy or SEG-Y file, or the sidecar of one."""
    if path.suffix == ".json":
        path = _data_beside(path)
    sidecar = path.with_suffix(".json")
    if path.suffix.lower() in SEGY_SUFFIXES:
        values, interval_s = read_segy(path)
        if not sidecar.exists():
            return Gather(path, None, values, Axis("time", 0.0, interval_s, values.shape[1], "s"))
    elif path.suffix.lower() == ".npy":
        values = read_npy(path)
        if values.ndim not in (2, 3) and not (values.ndim == 4 and sidecar.exists()):
            more = f"; a volume needs its {sidecar.name}" if "volume-" in path.name else ""
            raise ViewError(
                f"{path} has shape {list(values.shape)}, so is no slice or gather{more}"
            )
        if not sidecar.exists():
            return _without_sidecar(path, values)
    else:
        raise ViewError(f"{path} is not a result: name a run's folder, or an .npy or .sgy file")

    record = read_json(sidecar)
    with reading(sidecar):
        if record["kind"] not in READERS:
            raise ValueError(f"it describes a {record['kind']}, not a slice, a volume or traces")
        return READERS[record["kind"]](path, values, record)
