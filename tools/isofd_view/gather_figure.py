"""Pictures of traces: a gather as an image or as wiggles, and one trace with its spectrum."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from .data import AXIS_NAMES, Axis, Gather, heading
from .errors import ViewError, counted
from .mapped import Array, copy_out
from .scale import Clip, bounded
from .sheet import Sheet, power_of_ten, scale_ticks, set_title
from .slice_figure import NOT_FINITE
from .units import unit_for

PANEL = (6.0, 4.8)  # inches
MOST_IMAGE_TRACES = 2000
MOST_WIGGLES = 80
MOST_SAMPLES = 3000
SMOOTH_SAMPLES = 1500
WIGGLE_REACH = 1.3  # trace spacings, at the clip


@dataclass(frozen=True)
class Gain:
    """A power of time, then automatic gain control, then each trace scaled to its own peak."""

    power: float = 0.0
    agc_s: float | None = None
    normalise: bool = False

    def apply(self, traces: Array, time: Axis) -> Array:
        gained: Array = traces * time.nodes**self.power
        if self.agc_s:
            gained = _level(gained, max(1, round(self.agc_s / time.spacing / 2)))
        if self.normalise:
            peaks = _peaks(gained)
            gained = gained / np.where(peaks > 0, peaks, 1.0)
        return gained

    def label(self, quantity: str) -> str:
        exponent = "" if self.power == 1 else f"^{{{self.power:g}}}"
        text = quantity + (f" × $t{exponent}$" if self.power else "")
        text += f", AGC {self.agc_s:g} s" if self.agc_s else ""
        return text + (", each trace normalised" if self.normalise else "")


@dataclass(frozen=True)
class GatherOptions:
    clip: Clip = field(default_factory=Clip)
    gain: Gain = field(default_factory=Gain)
    receivers: range | None = None  # indices, from 0
    wiggles: bool = False
    colours: str | None = None
    title: str | None = None


def _peaks(traces: Array) -> Array:
    return np.asarray(np.abs(np.nan_to_num(traces)).max(axis=1, keepdims=True))


def _level(traces: Array, half_window: int) -> Array:
    """Divides by the running RMS. A floor keeps the silence before the first break silent."""
    energy = np.cumsum(np.pad(np.nan_to_num(traces) ** 2, ((0, 0), (1, 0))), axis=1)
    samples = np.arange(traces.shape[1])
    first = np.maximum(samples - half_window, 0)
    end = np.minimum(samples + min(half_window, len(samples)) + 1, len(samples))
    rms = np.sqrt((energy[:, end] - energy[:, first]) / (end - first)) + 1e-3 * _peaks(traces)
    return np.asarray(traces / np.where(rms > 0, rms, 1.0))


def chosen_traces(gather: Gather, receivers: range | None, most: int) -> range:
    count = len(gather.values)
    chosen = range(count) if receivers is None else receivers
    if chosen.stop > count:
        raise ViewError(f"{gather.path} holds {counted(count, 'trace')}, not {chosen.stop:,}")
    return chosen[:: math.ceil(len(chosen) / most)]


def _line_through(receivers: Array, index: int) -> range | None:
    """Of receivers that are listed line after line, as those of a grid are."""
    gaps = np.diff(receivers, axis=0)
    turns = np.linalg.norm(gaps - gaps[0], axis=1) > 0.5 * np.linalg.norm(gaps[0])
    length = int(turns.argmax()) + 1
    starts = np.flatnonzero(turns) + 1
    if length < 8 or not np.array_equal(starts, range(length, len(receivers), length)):
        return None
    first = index // length * length
    return range(first, min(first + length, len(receivers)))


def default_traces(gather: Gather, most: int, index: int | None = None) -> tuple[range, list[str]]:
    """The traces to draw when none are asked for, and words for a choice that needs them.

    One trace in so many of a carpet would jump from line to line and show no event, so that
    gives one line: the one with trace `index`, or else the one nearest the source.
    """
    count, offsets_m, line = len(gather.values), gather.offsets_m(), None
    if count > most and offsets_m is not None:
        line = _line_through(gather.receivers, int(offsets_m.argmin()) if index is None else index)
    notes = [f"receivers {line.start + 1}–{line.stop} of {count}"] if line else []
    return chosen_traces(gather, line, most), notes


def read_traces(gather: Gather, chosen: range) -> tuple[Array, Axis]:
    """The chosen traces, with no more samples than a picture can show, and their time axis."""
    stride = math.ceil(gather.time.size / MOST_SAMPLES)
    view = gather.values[chosen.start : chosen.stop : chosen.step, ::stride]
    traces = copy_out(view)
    traces[~np.isfinite(traces)] = np.nan
    time = gather.time
    return traces, Axis(time.name, time.origin, time.spacing * stride, view.shape[1], time.unit)


def receiver_axis(gather: Gather, chosen: range) -> Axis:
    """Metres where the receivers are evenly spaced along a line; otherwise their numbers."""
    if len(gather.receivers) and len(chosen) > 1:
        points = gather.receivers[chosen.start : chosen.stop : chosen.step]
        along = int(np.ptp(points, axis=0).argmax())
        gap = (points[-1] - points[0]) / (len(points) - 1)
        if gap[along] and np.abs(np.diff(points, axis=0) - gap).max() < 0.02 * abs(gap[along]):
            name = f"{gather.roles[1].title()} {'depth' if along == 2 else AXIS_NAMES[along]}"
            return Axis(name, points[0, along], gap[along], len(points))
    return Axis(
        f"{gather.roles[1].title()} number", chosen.start + 1, chosen.step, len(chosen), unit=""
    )


def set_axes(axes: Axes, across: Axis, time: Axis, margin: float = 0.0) -> None:
    low, high = sorted(across.edges)
    pad = margin * abs(across.spacing)
    axes.set_xlim(low - pad, high + pad)
    axes.set_ylim(max(time.nodes[-1], time.spacing), 0.0)
    axes.set_xlabel(across.label)
    axes.set_ylabel(time.label)
    scale_ticks(axes.xaxis, across.shown_unit[0])
    scale_ticks(axes.yaxis, time.shown_unit[0])
    width = axes.get_window_extent().width / axes.figure.dpi
    ticks = MaxNLocator(int(width / 0.7), steps=[1, 2, 5, 10], integer=not across.unit)
    axes.xaxis.set_major_locator(ticks)


def draw_image(
    axes: Axes, traces: Array, across: Axis, time: Axis, limit: float, colours: str | None
) -> AxesImage:
    # A few traces stay separate columns; many are blended into continuous events.
    repeats = 1 if len(traces) >= 48 else math.ceil(600 / len(traces))
    image = axes.imshow(
        np.repeat(bounded(traces, limit), repeats, axis=0).T,
        cmap=matplotlib.colormaps[colours or "gray_r"].with_extremes(bad=NOT_FINITE),
        norm=Normalize(-limit, limit),
        extent=(*across.edges, *time.edges),
        origin="lower",
        aspect="auto",
        interpolation="spline16",
    )
    set_axes(axes, across, time)
    return image


def _smooth(traces: Array, time: Axis) -> tuple[Array, Array]:
    """Band-limited interpolation, since straight lines between sparse samples look like noise."""
    factor = SMOOTH_SAMPLES // time.size
    if factor < 2 or time.size < 8 or np.isnan(traces).any():
        return traces, time.nodes
    # Mirrored, the traces have no jump at their ends to ring.
    mirrored = np.concatenate([traces, traces[:, -2:0:-1]], axis=1)
    fine = np.fft.irfft(np.fft.rfft(mirrored), mirrored.shape[1] * factor) * factor
    count = (time.size - 1) * factor + 1
    return fine[:, :count], time.origin + np.arange(count) * time.spacing / factor


def _draw_wiggles(axes: Axes, traces: Array, across: Axis, time: Axis, limit: float) -> None:
    fine, times = _smooth(traces, time)
    swings = np.clip(fine / limit, -1.0, 1.0) * WIGGLE_REACH * abs(across.spacing)
    lines, lobes = [], []
    for x, swing in zip(across.nodes, swings):
        lines.append(np.column_stack([x + swing, times]))
        lobe = np.column_stack([x + np.maximum(np.nan_to_num(swing), 0.0), times])
        lobes.append(np.vstack([[x, times[0]], lobe, [x, times[-1]]]))
    axes.add_collection(PolyCollection(lobes, facecolors="black", linewidths=0))
    axes.add_collection(LineCollection(lines, colors="black", linewidths=0.35))
    set_axes(axes, across, time, margin=WIGGLE_REACH)


def plot_gather(gather: Gather, options: GatherOptions) -> Sheet:
    gather.require_samples()
    most = MOST_WIGGLES if options.wiggles else MOST_IMAGE_TRACES
    if options.receivers is None:
        chosen, notes = default_traces(gather, most)
    else:
        chosen, notes = chosen_traces(gather, options.receivers, most), []
    traces, time = read_traces(gather, chosen)
    traces = options.gain.apply(traces, time)
    across, limit = receiver_axis(gather, chosen), options.clip.of(traces)

    sheet = Sheet([PANEL], bars=not options.wiggles)
    axes = sheet.panels[0]
    notes += [f"1 trace in {chosen.step}"] if chosen.step > 1 else []
    if options.wiggles:
        _draw_wiggles(axes, traces, across, time, limit)
        notes += [] if options.gain == Gain() else [options.gain.label(gather.quantity.lower())]
    else:
        image = draw_image(axes, traces, across, time, limit, options.colours)
        sheet.add_bars([(image, options.gain.label(gather.quantity))])
    if notes:
        axes.set_xlabel("; ".join([across.label, *notes]))
    source = (
        ""
        if gather.source is None
        else f"{gather.roles[0]} at {gather.position_label(gather.source)}"
    )
    set_title(axes, heading(gather, source) if options.title is None else options.title)
    return sheet


def spectrum(trace: Array, interval: float) -> tuple[Array, Array]:
    """Frequencies, and the amplitude at each in decibels under the strongest."""
    length = max(4096, 2 * len(trace))
    amplitude = np.abs(np.fft.rfft(np.nan_to_num(trace), length))
    relative = amplitude / (amplitude.max() or 1.0)
    return np.fft.rfftfreq(length, interval), 20 * np.log10(np.maximum(relative, 1e-10))


def plot_trace(gather: Gather, index: int, options: GatherOptions) -> Sheet:
    """The trace gets the gain; its spectrum is of the trace as recorded."""
    gather.require_samples()
    chosen_traces(gather, range(index, index + 1), 1)
    trace = copy_out(gather.values[index : index + 1])
    trace[~np.isfinite(trace)] = np.nan
    sheet = Sheet([(6.0, 1.9)] * 2, bars=False)
    above, below = sheet.panels

    fine, times = _smooth(options.gain.apply(trace, gather.time), gather.time)
    factor, words = power_of_ten(float(_peaks(fine).max()))
    above.plot(times, fine[0] / factor, color="#14406b")
    above.set_xlim(0.0, max(times[-1], gather.time.spacing))
    above.set(
        xlabel=gather.time.label,
        ylabel=options.gain.label(gather.quantity).replace(", ", ",\n") + words,
    )
    scale_ticks(above.xaxis, gather.time.shown_unit[0])
    receiver = f"{gather.roles[1]} {index + 1}"
    if len(gather.receivers):
        receiver += f" at {gather.position_label(gather.receivers[index])}"
    if gather.dead is not None and gather.dead[index]:
        receiver += ", dead"
    set_title(above, heading(gather, receiver) if options.title is None else options.title)

    frequencies, decibels = spectrum(trace[0], gather.time.spacing)
    audible = frequencies[decibels > -40].max(initial=0.0)
    below.plot(frequencies, decibels, color="#14406b")
    below.set_xlim(0.0, min(1.4 * audible, frequencies[-1]) or frequencies[-1])
    below.set_ylim(-60, 3)
    size, unit = unit_for(below.get_xlim()[1], "Hz" if gather.time.unit else "cycles per sample")
    scale_ticks(below.xaxis, size)
    below.set(xlabel=f"Frequency ({unit})", ylabel="Amplitude (dB)")
    set_title(below, "Amplitude spectrum")
    for axes in sheet.panels:
        axes.grid(True)
    return sheet
