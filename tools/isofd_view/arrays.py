"""A run's gathers, slices, volumes and images as xarray arrays."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .data import AXIS_NAMES, Gather, Image, Plane, Slice, Volume
from .errors import ViewError, listing
from .formats import Json, read_json, reading
from .mapped import Array
from .results import Run, open_folder

if TYPE_CHECKING:
    import xarray


def _pressure(
    values: Array, dims: tuple[str, ...], coords: dict[str, Any], attrs: Json
) -> xarray.DataArray:
    # Imported here because it takes a second, and the command line has no use for it.
    import xarray

    return xarray.DataArray(values, dims=dims, coords=coords, attrs=attrs, name="pressure")


def _metres(dims: Any, values: Any, name: str) -> tuple[Any, Any, Json]:
    return dims, values, {"units": "m", **({"positive": "down"} if name.endswith("z") else {})}


def _gather_array(gather: Gather) -> xarray.DataArray:
    fixed, row = gather.roles
    coords: dict[str, Any] = {
        row: range(1, len(gather.values) + 1),
        "time": ("time", gather.time.nodes, {"units": gather.time.unit}),
    }
    if gather.source is not None:
        prefixes = {"source": "source_", "receiver": ""}
        for index in (0, 2) if gather.dimensions == 2 else (0, 1, 2):
            name = AXIS_NAMES[index]
            coords[prefixes[row] + name] = _metres(row, gather.receivers[:, index], name)
            coords[prefixes[fixed] + name] = _metres((), gather.source[index], name)
        coords["offset"] = _metres(row, gather.offsets_m(), "offset")
        coords.update(dead=(row, gather.dead), shot=gather.shot)
    # Flags are integers, since netCDF has no truth values.
    attrs = {"partial": int(gather.partial), "dispersion_corrected": int(gather.corrected)}
    array = _pressure(gather.values, (row, "time"), coords, attrs)
    if gather.component != "p":
        array.name, array.attrs["units"] = gather.component, "m/s"
    return array


def _frames_array(item: Slice | Volume) -> xarray.DataArray:
    nodes = item.plane if isinstance(item, Slice) else item
    names = tuple(axis.name for axis in item.axes)
    coords: dict[str, Any] = {}
    if item.times_s is not None:
        coords["time"] = ("time", item.times_s, {"units": "s"})
        coords.update({axis.name: _metres(axis.name, axis.nodes, axis.name) for axis in item.axes})
        coords.update(step=("time", item.steps), shot=item.shot)
    if isinstance(nodes, Plane) and nodes.normal:
        coords[nodes.normal] = _metres((), nodes.at_m, nodes.normal)
    if nodes.velocity is not None:
        coords["velocity"] = (names, nodes.velocity, {"units": "m/s"})
    if nodes.density is not None:
        coords["density"] = (names, nodes.density, {"units": "kg/m3"})
    attrs = {
        "slice" if isinstance(item, Slice) else "volume": item.name,
        "partial": int(item.partial),
    }
    return _pressure(item.values, ("time", *names), coords, attrs)


def _image_array(image: Image) -> xarray.DataArray:
    coords = {axis.name: _metres(axis.name, axis.nodes, axis.name) for axis in image.axes}
    array = _pressure(image.values[0], tuple(coords), coords, {"shots": list(image.shots)})
    array.name = image.name
    return array


class RunArrays:
    """The results of a run. Arrays are read-only maps of the files, so they cost no memory."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @property
    def shots(self) -> list[int]:
        """The numbers of the shots that had started when the run was opened."""
        return list(self._run.shots)

    @property
    def status(self) -> str:
        """`ok`, `failed`, `interrupted`, `running` or `killed`."""
        return self._run.status

    @property
    def report(self) -> Json:
        """The content of report.json, which is empty until a run has ended."""
        return self._run.report

    @property
    def image(self) -> xarray.DataArray:
        """What `task: migrate` made: [x, y, z], or [x, z]."""
        return _image_array(self._run.image("image"))

    @property
    def gradient(self) -> xarray.DataArray:
        """The misfit's derivative for each node's velocity, from `task: gradient`."""
        return _image_array(self._run.image("gradient"))

    @property
    def illumination(self) -> xarray.DataArray:
        """The time integral of the sources' pressure squared, from either of those tasks."""
        return _image_array(self._run.image("illumination"))

    @property
    def misfit(self) -> float | None:
        """Of a gradient's finished shots; None for another task, or until a run has ended."""
        misfit = self._run.report.get("misfit")
        return None if misfit is None else float(misfit)

    def gather(self, shot: int | None = None, component: str | None = None) -> xarray.DataArray:
        """A component of a shot, by default the first of the first: [receiver, time].

        Under reciprocity a shot is a node, and its array is [source, time].
        """
        return _gather_array(self._run.shot(shot).gather(component))

    def components(self, shot: int | None = None) -> list[str]:
        """Those of `p`, `vx`, `vy` and `vz` that a shot has."""
        return self._run.shot(shot).components()

    def stack(self) -> xarray.DataArray:
        """The traces of a run whose model was a stack: [model, shot, receiver, time]."""
        folder = self._run.folder
        if "models" not in self._run.plan:
            raise ViewError(f"{folder} is not the run of a stack of models; use gather()")
        if not (folder / "traces.npy").exists():
            raise ViewError(f"the stack in {folder} is not whole; finish it with --resume")
        described = read_json(folder / "stack.json")
        with reading(folder / "traces.npy"):
            values = np.load(folder / "traces.npy", mmap_mode="r")
        coords = {
            "model": range(len(values)),
            "shot": described["shot_ids"],
            "receiver": range(1, values.shape[2] + 1),
            "time": ("time", described["interval"] * np.arange(values.shape[3]), {"units": "s"}),
        }
        attrs = {"dispersion_corrected": int(described["dispersion_corrected"])}
        return _pressure(values, ("model", "shot", "receiver", "time"), coords, attrs)

    def slice(self, name: str | None = None, shot: int | None = None) -> xarray.DataArray:
        """A slice of a shot, by default the first of the first: [time, a, b]."""
        return _frames_array(self._run.shot(shot).slice(name))

    def slice_names(self, shot: int | None = None) -> list[str]:
        return self._run.shot(shot).slice_names()

    def volume(self, name: str | None = None, shot: int | None = None) -> xarray.DataArray:
        """A volume of a shot, by default the first of the first: [time, x, y, z], or [time, x, z].

        `.sel(y=800, method="nearest")` cuts a plane from it, and reads nothing else.
        """
        return _frames_array(self._run.shot(shot).volume(name))

    def volume_names(self, shot: int | None = None) -> list[str]:
        return self._run.shot(shot).volume_names()

    def __repr__(self) -> str:
        slices = listing(self.slice_names() if self.shots else [])
        volumes = self.volume_names() if self.shots else []
        more = f"; volumes: {listing(volumes)}" if volumes else ""
        more += f"; images: {listing(images)}" if (images := self._run.image_names()) else ""
        return (
            f"<isofd run {self._run.folder}: {self.status}; "
            f"shots: {listing(self.shots)}; slices: {slices}{more}>"
        )


def open_run(folder: str | os.PathLike[str]) -> RunArrays:
    """Opens the folder of a run, or of one shot. Raises ViewError if it is neither."""
    return RunArrays(open_folder(Path(folder).expanduser()))
