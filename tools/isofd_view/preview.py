"""A run file's model and survey, before it is run."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes

from . import slice_figure
from .data import AXIS_NAMES, Plane, no_points
from .errors import ViewError
from .formats import read_json, reading, require_file
from .load import live_receivers, plane_from, points_from
from .mapped import Array, shrink
from .sheet import Sheet, set_title
from .slice_figure import SliceOptions

PREVIEW_FILE = "preview.json"
RUN_FILE_SUFFIXES = (".yaml", ".yml")


def find_coordinator() -> str:
    beside = str(Path(sys.argv[0]).parent / "isofd-coord") if "/" in sys.argv[0] else None
    for name in (os.environ.get("ISOFD_COORD"), beside, "isofd-coord"):
        if name and (program := shutil.which(name)):
            return program
    raise ViewError(
        "a preview or a map needs isofd-coord; put it on the PATH, or name it in ISOFD_COORD"
    )


def _layout(planes: Sequence[Plane]) -> list[tuple[float, float]]:
    """Sizes for planes that are shown together, at one scale."""
    if len(planes) == 1:
        return [slice_figure.panel_size(planes[0])]
    lengths = [[axis.size * axis.spacing for axis in plane.axes] for plane in planes]
    inches = min(4.6 / max(width for width, _ in lengths), 3.4 / max(h for _, h in lengths))
    shortest = slice_figure.SHORTEST_SIDE
    return [(max(w * inches, 1.5 * shortest), max(h * inches, shortest)) for w, h in lengths]


def _draw_other_receivers(axes: Axes, plane: Plane, points: Array) -> None:
    """On the map, or on the one plane of a 2D model."""
    if plane.normal in (None, "z") and len(points):
        shown = points[:, [AXIS_NAMES.index(axis.name) for axis in plane.axes]]
        label = "Receivers of all shots"
        axes.plot(
            *shown.T,
            ".",
            color="white",
            mec="0.3",
            mew=0.2,
            ms=3,
            label=label,
            scalex=False,
            scaley=False,
        )


def plot_model(
    planes: Sequence[Plane], options: SliceOptions, *, density: bool, others: Array | None = None
) -> Sheet:
    models = [plane.density if density else plane.velocity for plane in planes]
    values = [shrink(m, slice_figure.MOST_CELLS_A_SIDE) for m in models if m is not None]
    if len(values) < len(planes):
        raise ViewError("--density: the density does not vary" if density else "no model plane")
    low, high = min(v.min() for v in values), max(v.max() for v in values)
    scale = slice_figure.model_scale(matplotlib.colormaps[options.colours or "viridis"], low, high)
    sheet = Sheet(
        _layout(planes),
        columns=2,
        legend=options.points,
        wide_labels=any(map(slice_figure.has_wide_labels, planes)),
    )
    for axes, plane, model in zip(sheet.panels, planes, values):
        slice_figure.draw_values(axes, plane, model, *scale)
        slice_figure.set_axes(axes, plane)
        if options.points:
            _draw_other_receivers(axes, plane, no_points() if others is None else others)
            slice_figure.draw_points(axes, plane)
        set_title(axes, ", ".join(filter(None, (options.title, plane.place))))
    sheet.add_bars([(axes.images[0], "Density (kg/m³)" if density else "Velocity (m/s)")])
    sheet.add_legend()
    return sheet


def plot_preview_folder(folder: Path, options: SliceOptions, *, density: bool) -> Sheet:
    record = read_json(folder / PREVIEW_FILE)
    with reading(folder / PREVIEW_FILE):
        sources, receivers = points_from(record["shots"]), live_receivers(record)
        others = points_from(record.get("all_receivers", []))
        if len(sources) == 1:
            sources = points_from(record["sources"])
        planes = [
            replace(plane_from(plane, folder), sources=sources, receivers=receivers)
            for plane in record["planes"]
        ]
    # The map lies under the section that shares its x axis.
    planes.sort(key=lambda plane: {"x": 1, "z": 2}.get(plane.normal or "y", 0))
    return plot_model(planes, options, density=density, others=others)


def plot_run_file(
    path: Path, settings: Sequence[str], shot: int | None, options: SliceOptions, *, density: bool
) -> Sheet:
    """The coordinator reads the run file, so the picture is of exactly what a run would use."""
    require_file(path)
    with tempfile.TemporaryDirectory(prefix="isofd-preview-") as folder:
        name = f"./{path}" if str(path).startswith("-") else str(path)
        command = [find_coordinator(), name, "--preview", folder]
        command += [word for setting in settings for word in ("--set", setting)]
        command += [] if shot is None else ["--shots", str(shot)]
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
        if done.returncode != 0:
            # Its own message has the line, the value and the remedy.
            said = [line.strip() for line in done.stderr.splitlines()]
            raise ViewError("; ".join(said) or f"isofd-coord ended with status {done.returncode}")
        sys.stderr.write(done.stderr)  # its warnings
        return plot_preview_folder(Path(folder), options, density=density)
