"""A map of a geometry's sources and receivers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .errors import ViewError, counted, tell
from .export import ExportError, exported
from .mapped import Array
from .preview import find_coordinator
from .sheet import Sheet, set_title
from .slice_figure import SOURCE

MOST_POINTS = 200_000
WIDTH, MOST_HEIGHT, LEAST_HEIGHT = 6.0, 5.5, 1.3  # inches
X, Y, Z, SHOT = range(4)
OTHERS, CHOSEN = "0.62", "#d1342b"


@dataclass(frozen=True)
class Layout:
    """Points are rows of x, y, z and the shot's number."""

    sources: Array
    receivers: Array  # the live ones; of a large survey, a random part
    spread: Array  # all the live ones of one shot
    shot: int
    traces: int


def read_layout(files: Sequence[Path], settings: Sequence[str], chosen: int) -> Layout:
    flags = [word for setting in settings for word in ("--set", setting)]
    sources, receivers, traces = [], [], 0
    spread, dice = np.zeros((0, 4)), np.random.default_rng(0)
    try:
        with exported(find_coordinator(), "headers", files, flags) as (head, shots):
            if chosen > head["shots"]:
                raise ViewError(f"--shot {chosen}: there are {counted(head['shots'], 'shot')}")
            for warning in head["warnings"]:
                tell("; ".join(line.strip() for line in warning.splitlines()))
            share = MOST_POINTS / (head["shots"] * head["receivers"])
            for number, shot in enumerate(shots, 1):
                live = shot.receivers[~shot.dead]
                points = np.column_stack([live, np.full(len(live), number)])
                sources.append([*shot.source, number])
                receivers.append(points[dice.random(len(points)) < share])
                spread = points if number == chosen else spread
                traces += len(shot.dead)
    except ExportError as error:
        raise ViewError("; ".join(line.strip() for line in str(error).splitlines())) from None
    return Layout(np.array(sources), np.concatenate(receivers), spread, chosen, traces)


def _draw(axes: Axes, layout: Layout, across: int, up: int) -> None:
    star = 9.0 if len(layout.sources) < 30 else 6.0 if len(layout.sources) < 500 else 3.0
    rim = {"markeredgecolor": "0.15", "markeredgewidth": 0.04 * star}
    source = layout.sources[layout.shot - 1 : layout.shot]
    for points, label, marker, size, colour in (
        (layout.receivers, "Receivers", "o", 2.2, OTHERS),
        (layout.spread, f"Receivers of shot {layout.shot}", "o", 2.6, CHOSEN),
        (layout.sources, "Sources", "*", star, SOURCE),
        (source, f"Shot {layout.shot}", "*", 12.0, CHOSEN),
    ):
        shown = np.unique(points[:, [across, up]], axis=0)
        axes.plot(
            *shown.T,
            linestyle="none",
            marker=marker,
            markersize=size,
            color=colour,
            label=label,
            rasterized=len(shown) > 5000,
            **(rim if marker == "*" else {"markeredgewidth": 0}),
        )
    names = ("x (m)", "y (m)", "Depth (m)", "Shot")
    axes.set(xlabel=names[across], ylabel=names[up])
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.margins(0.03, 0.03 if up == Y else 0.12)
    axes.grid(True)


def plot_layout(layout: Layout, title: str) -> Sheet:
    """From above, or shot by shot where all lies on a line along x or y; and from the side."""
    spans = np.ptp(np.concatenate([layout.sources, layout.receivers, layout.spread]), axis=0)
    is_line = min(spans[X], spans[Y]) == 0
    along = Y if spans[X] == 0 < spans[Y] else X
    wanted = 0.25 * len(layout.sources) if is_line else WIDTH * spans[Y] / spans[X]
    height = float(np.clip(wanted, LEAST_HEIGHT, 3.5 if is_line else MOST_HEIGHT))
    sheet = Sheet(
        [(WIDTH, height), (WIDTH, LEAST_HEIGHT)], bars=False, legend=True, wide_labels=True
    )
    above, side = sheet.panels
    _draw(above, layout, along, SHOT if is_line else Y)
    if is_line:
        above.set_ylim(len(layout.sources) * 1.02 + 0.5, 0.5 - 0.02 * len(layout.sources))
        above.yaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    else:
        above.set_aspect("equal", adjustable="datalim")
        above.apply_aspect()
    _draw(side, layout, along, Z)
    side.set_xlim(above.get_xlim())
    side.invert_yaxis()
    set_title(above, title)
    sheet.add_legend()
    return sheet


def plot_geometry(
    files: Sequence[Path], settings: Sequence[str], shot: int | None, title: str | None
) -> Sheet:
    """The coordinator reads the files, so the picture is of exactly what a run would use."""
    layout = read_layout(files, settings, shot or 1)
    counts = f"{counted(len(layout.sources), 'shot')}, {counted(layout.traces, 'trace')}"
    return plot_layout(layout, f"{files[0].name}: {counts}" if title is None else title)
