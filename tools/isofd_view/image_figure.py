"""Pictures of a migrated image, a gradient, the illumination or an inverted velocity."""

from __future__ import annotations

import matplotlib
import numpy as np
from matplotlib.colors import Colormap, Normalize

from . import slice_figure
from .data import Image
from .mapped import Array
from .scale import bounded
from .sheet import Sheet, set_title
from .slice_figure import SliceOptions

COLOURS = {"image": "gray_r", "gradient": "RdBu_r", "illumination": "magma", "velocity": "viridis"}
LOWEST_DB = -60.0


def _decibels(values: Array, limit: float | None) -> tuple[Array, Normalize]:
    """Illumination is a power, and falls by orders of magnitude away from the sources."""
    peak = limit or np.nanmax(values, initial=0.0) or 1.0
    levels = 10 * np.log10(np.maximum(values / peak, 10 ** (LOWEST_DB / 10)))
    return levels, Normalize(min(np.nanmin(levels, initial=0.0), -10.0), 0.0)


def plot_image(
    image: Image, normal: str | None, at_m: float | None, options: SliceOptions
) -> Sheet:
    """In 3D, a plane as Volume.cut takes it."""
    cut = image.cut(normal, at_m)
    plane, values, label = cut.plane, slice_figure.frame_values(cut, 0), image.quantity
    colours: Colormap = matplotlib.colormaps[options.colours or COLOURS[image.name]]
    if image.name == "illumination":
        values, norm = _decibels(values, options.clip.limit)
        label += " (dB)"
    elif image.name == "velocity":
        colours, norm = slice_figure.model_scale(colours, np.nanmin(values), np.nanmax(values))
        label += " (m/s)"
    else:
        limit = options.clip.of(values)
        values, norm = bounded(values, limit), Normalize(-limit, limit)

    sheet = Sheet(
        [slice_figure.panel_size(plane)],
        legend=options.points and slice_figure.has_points(plane),
        wide_labels=slice_figure.has_wide_labels(plane),
    )
    axes = sheet.panels[0]
    colours = colours.with_extremes(bad=slice_figure.NOT_FINITE)
    picture = slice_figure.draw_values(axes, plane, values, colours, norm)
    slice_figure.set_axes(axes, plane)
    if options.points:
        slice_figure.draw_points(axes, plane)
    parts = [image.quantity + (f" of {image.shots_text}" if image.shots else ""), plane.place]
    parts += [f"misfit {image.misfit:.4g}"] if image.name == "gradient" and image.misfit else []
    set_title(axes, ", ".join(filter(None, parts)) if options.title is None else options.title)
    sheet.add_bars([(picture, label)])
    sheet.add_legend()
    return sheet
