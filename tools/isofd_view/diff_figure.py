"""A result, its reference and their difference, side by side."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import Normalize

from . import gather_figure, slice_figure
from .compare import Difference, worst_planes
from .data import Gather, Image, Slice, Volume
from .mapped import Array
from .scale import Clip
from .sheet import Sheet, set_title

LONGEST_NAME = 36


def _limits(result: Array, reference: Array) -> list[float]:
    """The two share a scale. The difference has its own, or it would seldom be seen."""
    shared = Clip().of(np.stack([result, reference]))
    return [shared, shared, Clip(99.5).of(result - reference)]


def _slices(result: Slice, reference: Slice, frame: int) -> Sheet:
    plane = (reference if result.shot is None else result).plane
    width, height = slice_figure.panel_size(plane)
    columns = 1 if width > 2 * height else 3
    size = slice_figure.panel_size(plane, (7.0, 3.0) if columns == 1 else (3.2, 4.0))
    sheet = Sheet([size] * 3, columns, wide_labels=slice_figure.has_wide_labels(plane))
    ours, theirs = (slice_figure.frame_values(item, frame) for item in (result, reference))
    colours = slice_figure.wave_colours(None, see_through=False)
    for axes, values, limit in zip(
        sheet.panels, (ours, theirs, ours - theirs), _limits(ours, theirs)
    ):
        slice_figure.draw_values(axes, plane, values, colours, Normalize(-limit, limit))
        slice_figure.set_axes(axes, plane)
    return sheet


def _gathers(result: Gather, reference: Gather, worst: int) -> Sheet:
    described = reference if result.shot is None else result
    chosen, notes = gather_figure.default_traces(described, gather_figure.MOST_IMAGE_TRACES, worst)
    ours, time = gather_figure.read_traces(result, chosen)
    theirs, reference_time = gather_figure.read_traces(reference, chosen)
    time = time if described is result else reference_time
    across = gather_figure.receiver_axis(described, chosen)
    sheet = Sheet([(3.2, 4.0)] * 3, 3)
    for axes, values, limit in zip(
        sheet.panels, (ours, theirs, ours - theirs), _limits(ours, theirs)
    ):
        gather_figure.draw_image(axes, values, across, time, limit, None)
        axes.set_xlabel("; ".join([across.label, *notes]))
    return sheet


def plot_difference(difference: Difference, time_s: float | None) -> Sheet:
    """Of slices and volumes, the frame nearest that time, or else the worst."""
    result, reference = difference.result, difference.reference
    frame, place = difference.worst, ""
    if time_s is not None and not isinstance(result, Gather):
        frame = result.frame_near(time_s)
    if isinstance(result, Volume) and isinstance(reference, Volume):
        result, reference = worst_planes(result, reference, frame)
        place = result.plane.place
    if isinstance(result, Slice) and isinstance(reference, Slice):
        sheet = _slices(result, reference, frame)
        moment = "" if isinstance(difference.result, Image) else result.frame_label(frame)
        last = " at ".join(filter(None, ("Difference", ", ".join(filter(None, (place, moment))))))
    else:
        assert isinstance(result, Gather) and isinstance(reference, Gather)
        sheet = _gathers(result, reference, difference.worst)
        last = f"Difference, relative L2 {difference.error:.2g}"
    names = [str(item.path) for item in (result, reference)]
    titles = [n if len(n) <= LONGEST_NAME else f"…{n[1 - LONGEST_NAME :]}" for n in names]
    for axes, title in zip(sheet.panels, [*titles, last]):
        set_title(axes, title)
    first, _, third = (axes.images[0] for axes in sheet.panels)
    result = difference.result
    quantity = result.quantity if isinstance(result, (Gather, Image)) else "Pressure"
    sheet.add_bars([(first, quantity), (third, "Difference")])
    return sheet
