"""The look that all figures share: panels laid out in inches, with colour bars beneath."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from .errors import printable
from .mapped import Array
from .saving import MARK, PICTURE_FORMATS, format_of, replacing

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,  # UTM coordinates are shown whole
    "axes.formatter.limits": (-3, 9),
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "grid.color": "0.9",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.0,
    "image.interpolation": "antialiased",
    "pdf.fonttype": 42,
    "savefig.bbox": "standard",
}

# Margins, in inches.
LEFT, RIGHT, ABOVE, BELOW = 0.85, 0.3, 0.36, 0.52
BAR_ROW, BAR_HEIGHT, LEGEND_ROW = 0.64, 0.1, 0.26
NARROWEST = 4.6

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(STYLE)


def set_title(axes: Axes, text: str) -> Any:
    """Titles hold file names, in which a dollar sign is no formula."""
    return axes.set_title(printable(text).replace("$", r"\$"))


class Sheet:
    """A figure of panels with given sizes. A fixed layout keeps a movie's frames still."""

    def __init__(
        self,
        sizes: Sequence[tuple[float, float]],
        columns: int = 1,
        *,
        bars: bool = True,
        legend: bool = False,
        wide_labels: bool = False,
    ) -> None:
        left = LEFT + (0.25 if wide_labels else 0.0)
        rows = [sizes[first : first + columns] for first in range(0, len(sizes), columns)]
        row_heights = [ABOVE + max(height for _, height in row) + BELOW for row in rows]
        content = max(sum(left + width for width, _ in row) for row in rows) - left
        self._span = (left, max(content, NARROWEST))
        self._bar_bottom = 0.48 + LEGEND_ROW * legend
        self._width = left + self._span[1] + RIGHT
        self._height = sum(row_heights) + BAR_ROW * bars + LEGEND_ROW * legend
        self.figure = Figure(figsize=(self._width, self._height), facecolor="white")
        self.canvas = FigureCanvasAgg(self.figure)

        self.panels: list[Axes] = []
        top = self._height
        for row, row_height in zip(rows, row_heights):
            x = left
            for width, height in row:
                self.panels.append(self._add_axes(x, top - ABOVE - height, width, height))
                x += width + left
            top -= row_height

    def _add_axes(self, x: float, y: float, width: float, height: float) -> Axes:
        across, up = self._width, self._height
        return self.figure.add_axes((x / across, y / up, width / across, height / up))

    def add_bars(self, bars: Sequence[tuple[ScalarMappable, str]]) -> None:
        """Labelled colour bars, side by side."""
        start, span = self._span
        share = span / len(bars)
        width = min(share - 0.45, 3.0)
        for index, (colours, label) in enumerate(bars):
            x = start + index * share + (share - width) / 2
            axes = self._add_axes(x, self._bar_bottom, width, BAR_HEIGHT)
            bar = self.figure.colorbar(colours, cax=axes, orientation="horizontal")
            bar.locator = MaxNLocator(5 if width > 2.4 else 4, steps=[1, 2, 5, 10])
            if colours.get_cmap().N == 1:
                bar.set_ticks([sum(colours.get_clim()) / 2])
            label += _move_power_into_label(bar, colours)
            bar.set_label(label, labelpad=2)

    def add_legend(self) -> None:
        """One entry for each label that any panel uses."""
        entries: dict[str, Any] = {}
        for panel in self.panels:
            handles, labels = panel.get_legend_handles_labels()
            entries.update(zip(labels, handles))
        if entries:
            centre = (self._span[0] + self._span[1] / 2) / self._width
            figure: Any = self.figure
            figure.legend(
                handles=list(entries.values()),
                loc="lower center",
                bbox_to_anchor=(centre, 0.0),
                ncol=len(entries),
                borderaxespad=0.3,
                columnspacing=1.2,
                handletextpad=0.3,
                fontsize=8,
            )

    def pixels(self) -> Array:
        """What was last drawn, as [row, column, RGB]."""
        canvas: Any = self.canvas
        return np.array(canvas.buffer_rgba())[:, :, :3]

    def save(self, path: Path, dpi: int) -> None:
        kind = format_of(path, PICTURE_FORMATS)
        marked: dict[str, Any] = {"metadata": {"Comment" if kind == "png" else "Creator": MARK}}
        if kind in ("jpg", "jpeg"):
            marked = {"pil_kwargs": {"comment": MARK}}
        with replacing(path) as draft:
            self.figure.savefig(draft, format=kind, dpi=dpi, **marked)


def power_of_ten(largest: float) -> tuple[float, str]:
    """A factor that makes numbers up to `largest` short, and the words for it in a label."""
    if largest == 0 or 0.1 <= largest < 1e5:
        return 1.0, ""
    exponent = int(np.floor(np.log10(largest)))
    return 10.0**exponent, f" (×10{str(exponent).translate(SUPERSCRIPTS)})"


def scale_ticks(ticks: Any, size: float) -> None:
    """Writes the ticks of a Matplotlib axis in a unit of this size."""
    if size != 1:
        ticks.set_major_formatter(lambda value, _: ScalarFormatter.fix_minus(f"{value / size:.6g}"))


def _move_power_into_label(bar: Any, colours: ScalarMappable) -> str:
    factor, words = power_of_ten(max(abs(limit) for limit in colours.get_clim()))
    bar.ax.xaxis.set_major_formatter(
        lambda value, _: ScalarFormatter.fix_minus(f"{value / factor:.6g}")
    )
    return words
