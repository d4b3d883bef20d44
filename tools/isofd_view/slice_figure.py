"""Pictures of planes: the model, the survey on it, and the wavefield over both."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from .data import AXIS_NAMES, Plane, Slice, heading
from .mapped import Array, shrink
from .scale import Clip, bounded
from .sheet import Sheet, scale_ticks, set_title

MOST_CELLS_A_SIDE = 1200
LARGEST_PANEL = (8.0, 4.8)  # inches
SHORTEST_SIDE = 1.3
MARKER_GAP = 0.09
SOURCE, RECEIVER, NOT_FINITE = "#ffd21f", "#ff9d2e", "#00d000"
MODEL_GREYS = LinearSegmentedColormap.from_list("model", ["0.98", "0.5"])


@dataclass(frozen=True)
class SliceOptions:
    clip: Clip = field(default_factory=Clip)
    model: bool = True
    points: bool = True
    seams: bool = False
    colours: str | None = None
    title: str | None = None


def panel_size(plane: Plane, largest: tuple[float, float] = LARGEST_PANEL) -> tuple[float, float]:
    """True proportions, unless that would leave a sliver."""
    width, height = (axis.size * axis.spacing for axis in plane.axes)
    inches = min(largest[0] / width, largest[1] / height)
    return max(width * inches, SHORTEST_SIDE), max(height * inches, SHORTEST_SIDE)


def has_wide_labels(plane: Plane) -> bool:
    return max(abs(edge) for edge in plane.axes[1].edges) >= 1e5


def has_points(plane: Plane) -> bool:
    return len(plane.sources) + len(plane.receivers) > 0


def set_axes(axes: Axes, plane: Plane) -> None:
    """Depth runs down; on a map, y runs up. A stretched picture says by how much."""
    across, down = plane.axes
    axes.set_xlim(across.edges)
    axes.set_ylim(down.edges if down.name == "y" else down.edges[::-1])
    box = axes.get_window_extent()
    width, height = box.width / axes.figure.dpi, box.height / axes.figure.dpi
    stretch = (height / (down.size * down.spacing)) / (width / (across.size * across.spacing))
    stretched = across.unit and abs(stretch - 1) > 0.03
    axes.set_xlabel(across.label + (f", vertical scale ×{stretch:.3g}" if stretched else ""))
    axes.set_ylabel(down.label)
    scale_ticks(axes.xaxis, across.shown_unit[0])
    scale_ticks(axes.yaxis, down.shown_unit[0])
    widest = max(abs(edge) for edge in across.edges) / across.shown_unit[0]
    label_width = 0.3 + 0.09 * len(f"{widest:.0f}")
    axes.xaxis.set_major_locator(MaxNLocator(max(2, int(width / label_width)), steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(max(3, int(height / 0.38)), steps=[1, 2, 5, 10]))


def draw_values(
    axes: Axes, plane: Plane, values: Array, colours: Colormap, norm: Normalize
) -> AxesImage:
    """`values` is [a, b] over the whole plane, at any resolution."""
    extent = (*plane.axes[0].edges, *plane.axes[1].edges)
    return axes.imshow(
        values.T,
        cmap=colours,
        norm=norm,
        extent=extent,
        origin="lower",
        aspect="auto",
        interpolation="spline16",
    )


def model_scale(colours: Colormap, low: float, high: float) -> tuple[Colormap, Normalize]:
    """A uniform model gets one colour, and so a bar that shows its one value."""
    if high > low * (1 + 1e-6):
        return colours, Normalize(low, high)
    return ListedColormap([colours(0.0)]), Normalize(low - 1, low + 1)


def wave_colours(name: str | None, see_through: bool) -> Colormap:
    """Over a model, the colours fade out towards zero and leave it visible."""
    level = np.linspace(-1.0, 1.0, 255)
    table = matplotlib.colormaps[name or "RdBu_r"]((level + 1) / 2)
    if see_through:
        if name is None:
            # Pale colours would veil the model, so here opacity alone shows the amplitude.
            strong = np.sign(level) * (0.62 + 0.25 * np.abs(level))
            table = matplotlib.colormaps["RdBu_r"]((strong + 1) / 2)
        table[:, 3] = np.abs(level) ** 0.8
    return ListedColormap(table).with_extremes(bad=NOT_FINITE)


def _thinned(axes: Axes, points: Array) -> Array:
    """One point for each marker's worth of paper."""
    inches = axes.transData.transform(points) / axes.figure.dpi
    cells = []
    for along in (inches - inches.min(axis=0)).T:
        # Cells that hold a whole number of a regular layout's gaps keep it looking regular.
        gaps = np.diff(np.unique(along))
        gaps = gaps[gaps > 1e-6]
        gap = np.median(gaps) if gaps.size else MARKER_GAP
        cell = gap * np.ceil(MARKER_GAP / gap) if gap < MARKER_GAP else MARKER_GAP
        cells.append(np.floor(along / cell + 1e-6).astype(np.int64))
    _, kept = np.unique(cells[0] * (1 << 32) + cells[1], return_index=True)
    return np.asarray(points[kept])


def draw_points(axes: Axes, plane: Plane) -> list[Any]:
    """Sources and receivers. Where none is near the plane, they are projected and hollow."""
    columns = [AXIS_NAMES.index(axis.name) for axis in plane.axes] if has_points(plane) else []
    artists = []
    for points, noun, marker, size, colour in (
        (plane.receivers, "Receiver", "v", 4.0, RECEIVER),
        (plane.sources, "Source", "*", 12.0 if len(plane.sources) < 8 else 8.0, SOURCE),
    ):
        for column, axis in zip(columns, plane.axes):
            low, high = axis.edges
            points = points[(points[:, column] >= low) & (points[:, column] <= high)]
        if len(points) == 0:
            continue
        label = noun + ("s" if len(points) > 1 else "")
        near = np.ones(len(points), bool)
        if plane.normal:
            distance_m = np.abs(points[:, AXIS_NAMES.index(plane.normal)] - plane.at_m)
            near = distance_m <= 2 * max(axis.spacing for axis in plane.axes)
        shown = _thinned(axes, (points[near] if near.any() else points)[:, columns])
        crowded = len(shown) > 300
        artists += axes.plot(
            *shown.T,
            linestyle="none",
            marker="o" if crowded else marker,
            markersize=(2.2 if near.any() else 1.2) if crowded else size,
            markerfacecolor=colour if near.any() else "none",
            markeredgecolor="0.15",
            markeredgewidth=0.25 if crowded else 0.45,
            label=label if near.any() else f"{label} (projected)",
            clip_on=False,
            scalex=False,
            scaley=False,
            zorder=4,
        )
    return artists


def draw_seams(axes: Axes, plane: Plane) -> list[Any]:
    lines = {plane.axes[0].name: axes.axvline, plane.axes[1].name: axes.axhline}
    if not (line := lines.get(plane.seam_axis)):
        return []
    return [
        line(at_m, color="0.1", linestyle=(0, (5, 4)), linewidth=0.7, label="Slab seam")
        for at_m in plane.seams_m
    ]


class SliceFigure:
    """One slice, with a colour scale that stays as it is from frame to frame."""

    def __init__(self, item: Slice, limit: float, options: SliceOptions) -> None:
        self._item, self._title = item, options.title
        plane = item.plane
        legend = (options.points and has_points(plane)) or (options.seams and bool(plane.seams_m))
        self.sheet = Sheet([panel_size(plane)], legend=legend, wide_labels=has_wide_labels(plane))
        self._axes = axes = self.sheet.panels[0]

        model_bars: list[tuple[ScalarMappable, str]] = []
        if options.model and plane.velocity is not None:
            velocity = shrink(plane.velocity, MOST_CELLS_A_SIDE)
            scale = model_scale(MODEL_GREYS, velocity.min(), velocity.max())
            model_bars = [(draw_values(axes, plane, velocity, *scale), "Velocity (m/s)")]
        colours = wave_colours(options.colours, see_through=bool(model_bars))
        self._wave = draw_values(axes, plane, np.zeros((1, 1)), colours, Normalize(-limit, limit))
        self._limit = limit
        set_axes(axes, plane)
        self._marks = draw_seams(axes, plane) if options.seams else []
        self._marks += draw_points(axes, plane) if options.points else []
        self.sheet.add_bars([(self._wave, "Pressure"), *model_bars])
        self.sheet.add_legend()
        self._heading = set_title(axes, "")
        self._backdrop: Any = None

    def show(self, frame: int, values: Array | None = None) -> None:
        """`values` saves reading the frame again, where the caller has it."""
        item = self._item
        values = frame_values(item, frame) if values is None else values
        self._wave.set_data(bounded(values, self._limit).T)
        moment = item.frame_label(frame)
        text = heading(item, item.plane.place, moment)
        if self._title is not None:
            text = f"{self._title}, {moment}" if self._title else ""
        if not np.isfinite(values).all():
            text += "; green: not finite"
        set_title(self._axes, text)

    def render(self, frame: int) -> Array:
        """The pixels of one frame. What does not change between frames is drawn only once."""
        canvas: Any = self.sheet.canvas
        changing = [self._wave, *self._axes.spines.values(), *self._marks, self._heading]
        if self._backdrop is None:
            for artist in changing:
                artist.set_visible(False)
            canvas.draw()
            self._backdrop = canvas.copy_from_bbox(self.sheet.figure.bbox)
            for artist in changing:
                artist.set_visible(True)
        canvas.restore_region(self._backdrop)
        self.show(frame)
        for artist in changing:
            self._axes.draw_artist(artist)
        return self.sheet.pixels()


def frame_values(item: Slice, frame: int) -> Array:
    """A frame, small enough to draw, with NaN for whatever is not finite."""
    values = shrink(item.values[frame], MOST_CELLS_A_SIDE)
    values[~np.isfinite(values)] = np.nan
    return values


def plot_slice(item: Slice, frame: int, options: SliceOptions) -> Sheet:
    values = frame_values(item, frame)
    figure = SliceFigure(item, options.clip.of(values), options)
    figure.show(frame, values)
    return figure.sheet
