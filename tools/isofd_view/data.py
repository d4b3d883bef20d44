"""Slices, volumes and gathers as the rest of the viewer sees them, whatever their files."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Union

import numpy as np

from .errors import ViewError, counted, listing
from .mapped import Array
from .units import unit_for

AXIS_NAMES = ("x", "y", "z")
IMAGE_NAMES = ("image", "gradient", "velocity", "illumination")
COMPONENTS = ("p", "vx", "vy", "vz")


def no_points() -> Array:
    return np.zeros((0, 3))


@dataclass(frozen=True)
class Axis:
    """Evenly spaced nodes. A file with no geometry has axes named i and j, with no unit."""

    name: str
    origin: float
    spacing: float
    size: int
    unit: str = "m"

    @property
    def nodes(self) -> Array:
        return self.origin + self.spacing * np.arange(self.size)

    @property
    def edges(self) -> tuple[float, float]:
        """The outer edges of the first and the last cell."""
        return self.origin - self.spacing / 2, self.origin + self.spacing * (self.size - 0.5)

    @property
    def shown_unit(self) -> tuple[float, str]:
        """The size and the name of the unit for its label and its ticks."""
        return unit_for(max(abs(edge) for edge in self.edges), self.unit)

    @property
    def label(self) -> str:
        name = {"z": "Depth", "time": "Time"}.get(self.name, self.name)
        return f"{name} ({self.shown_unit[1]})" if self.unit else name


@dataclass(frozen=True)
class Plane:
    """A plane of the grid with what lies on it. Points are rows of x, y, z; y is 0 in 2D."""

    axes: tuple[Axis, Axis]
    normal: str | None = None  # none in 2D
    at_m: float = 0.0
    velocity: Array | None = None
    density: Array | None = None
    sources: Array = field(default_factory=no_points)
    receivers: Array = field(default_factory=no_points)
    seams_m: tuple[float, ...] = ()
    seam_axis: str = "x"

    @property
    def place(self) -> str:
        size, unit = unit_for(abs(self.at_m), "m")
        return f"{self.normal} = {self.at_m / size:.10g} {unit}" if self.normal else ""


@dataclass(frozen=True)
class Frames:
    """The pressure at some steps: `values` is [frame, ...]."""

    path: Path
    name: str
    shot: int | None
    values: Array
    times_s: Array | None  # one for each frame, like steps; none without a sidecar
    steps: Array | None
    frames_planned: int | None  # set for a partial file

    @property
    def partial(self) -> bool:
        return self.frames_planned is not None

    def frame_label(self, frame: int) -> str:
        if self.times_s is None:
            return f"frame {frame}"
        size, unit = unit_for(float(self.times_s.max()), "s")
        gap = np.diff(self.times_s / size).min(initial=1.0)
        decimals = max(3 if unit == "s" else 1, math.ceil(-math.log10(1.001 * max(gap, 1e-9))))
        return f"t = {self.times_s[frame] / size:.{decimals}f} {unit}"

    def require_frames(self) -> None:
        if self.values.size == 0:
            raise ViewError(f"{self.path} holds no frame yet")

    def frame_numbered(self, frame: int) -> int:
        """Frames count from 0, and from the end when negative."""
        count = len(self.values)
        if not -count <= frame < count:
            raise ViewError(
                f"--frame {frame}: {self.path} holds {counted(count, 'frame')}, numbered from 0"
            )
        return frame % count

    def frame_at_step(self, step: int) -> int:
        if self.steps is None:
            raise ViewError(f"{self.path} has no sidecar to give its steps; use --frame")
        matches = np.flatnonzero(self.steps == step)
        if matches.size == 0:
            raise ViewError(f"--step {step}: {self.path} holds steps {listing(self.steps)}")
        return int(matches[0])

    def frame_near(self, time_s: float) -> int:
        """The nearest frame, unless the time lies clearly outside the frames."""
        if self.times_s is None:
            raise ViewError(f"{self.path} has no sidecar to give its times; use --frame")
        first, last = self.times_s.min(), self.times_s.max()
        slack = max(np.diff(self.times_s).max(initial=0.0), 0.01 * last)
        if not first - slack <= time_s <= last + slack:
            raise ViewError(
                f"--time {time_s:g}: {self.path} holds times from {first:g} to {last:g} s"
            )
        return int(np.abs(self.times_s - time_s).argmin())


@dataclass(frozen=True)
class Slice(Frames):
    """Frames on one plane: `values` is [frame, a, b]."""

    plane: Plane

    @property
    def axes(self) -> tuple[Axis, ...]:
        return self.plane.axes


@dataclass(frozen=True)
class Volume(Frames):
    """Frames on a box of nodes: `values` is [frame, x, y, z], or in 2D [frame, x, z]."""

    axes: tuple[Axis, ...]
    velocity: Array | None
    density: Array | None
    sources: Array
    receivers: Array
    seams_m: tuple[float, ...]
    seam_axis: str

    def _node_near(self, across: int, at_m: float | None) -> int:
        axis = self.axes[across]
        if at_m is None:
            at_m = self.sources[:, across].mean() if len(self.sources) else axis.nodes.mean()
        elif not axis.edges[0] <= at_m <= axis.edges[1]:
            raise ViewError(
                f"--at {at_m:.10g}: {self.path} holds {axis.name} "
                f"from {axis.origin:.10g} to {axis.nodes[-1]:.10g} m"
            )
        return int(np.abs(axis.nodes - at_m).argmin())

    def cut(self, normal: str | None = None, at_m: float | None = None) -> Slice:
        """A view of the nodes nearest a plane: by default, that across y through the source."""
        index: list[int | slice] = [slice(None)] * len(self.axes)
        if len(self.axes) == 3:
            normal = normal or "y"
            across = AXIS_NAMES.index(normal)
            index[across] = node = self._node_near(across, at_m)
            at_m = float(self.axes[across].nodes[node])
        elif normal or at_m is not None:
            raise ViewError(f"{self.path} is 2D, and so one plane; leave out --axis and --at")
        first, second = (axis for axis in self.axes if axis.name != normal)
        velocity, density = (
            None if model is None else model[tuple(index)]
            for model in (self.velocity, self.density)
        )
        marks = self.sources, self.receivers, self.seams_m, self.seam_axis
        plane = Plane((first, second), normal, at_m or 0.0, velocity, density, *marks)
        values = self.values[(slice(None), *index)]
        timing = self.times_s, self.steps, self.frames_planned
        return Slice(self.path, self.name, self.shot, values, *timing, plane)


@dataclass(frozen=True)
class Image(Volume):
    """Values on the whole grid, as a volume of one frame that has no time."""

    shots: tuple[int, ...]  # that were summed; none for the result of an inversion
    shot_count: int  # of the survey
    misfit: float | None

    @property
    def quantity(self) -> str:
        return self.name.capitalize()

    @property
    def shots_text(self) -> str:
        if len(self.shots) < self.shot_count:
            return f"{len(self.shots):,} of {counted(self.shot_count, 'shot')}"
        return counted(len(self.shots), "shot")


@dataclass(frozen=True)
class Gather:
    """The traces of one shot: `values` is [receiver, sample], and points are as in a Plane."""

    path: Path
    shot: int | None
    values: Array
    time: Axis
    receivers: Array = field(default_factory=no_points)  # none without a sidecar
    source: Array | None = None
    dead: Array | None = None
    dimensions: int = 3
    partial: bool = False
    corrected: bool = False
    component: str = "p"
    # Of a node: `source` is then where the true receiver is, and `receivers` are the true sources.
    reciprocal: bool = False

    @property
    def quantity(self) -> str:
        return "Pressure" if self.component == "p" else f"{self.component} (m/s)"

    @property
    def roles(self) -> tuple[str, str]:
        """What `source` truly is, and what `receivers` are."""
        return ("receiver", "source") if self.reciprocal else ("source", "receiver")

    record: int | None = None  # of a shot in a SEG-Y or SU file

    def require_samples(self) -> None:
        if self.values.size == 0:
            raise ViewError(f"{self.path} holds no sample yet")

    def offsets_m(self) -> Array | None:
        """The horizontal distance from the source to each receiver."""
        if self.source is None or len(self.receivers) == 0:
            return None
        return np.asarray(np.linalg.norm(self.receivers[:, :2] - self.source[:2], axis=1))

    def position_label(self, point: Array) -> str:
        shown = (0, 2) if self.dimensions == 2 else (0, 1, 2)
        size, unit = unit_for(float(np.abs(point).max()), "m")
        # Five digits, and decimetres at the least, which UTM coordinates need.
        values = (point[i] / size for i in shown)
        rounded = (round(v, 1) if abs(v) >= 1e3 else float(f"{v:.5g}") for v in values)
        parts = (f"{AXIS_NAMES[i]} = {round(value, 6):.10g}" for i, value in zip(shown, rounded))
        return f"{', '.join(parts)} {unit}"


Result = Union[Slice, Volume, Gather]


def heading(item: Slice | Gather, *details: str) -> str:
    """'Shot 3, y = 800 m, t = 0.400 s', with a warning where the data are partial."""
    first = item.path.name if item.shot is None else f"Shot {item.shot}"
    if isinstance(item, Gather) and item.record and item.record != item.shot:
        first += f" (record {item.record})"
    if isinstance(item, Gather) and item.shot is not None:
        first = f"Node {item.shot}" if item.reciprocal else first
        first += "" if item.component == "p" else f", {item.component}"
    text = ", ".join(part for part in (first, *details) if part)
    if not item.partial:
        return text
    return f"{text} ({'partial' if isinstance(item, Slice) else 'partial, uncorrected'})"
