"""The models and the misfit curve of an inversion."""

from __future__ import annotations

import io
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from . import slice_figure
from .data import Axis, Plane
from .formats import read_npy, reading
from .inversion import STATE_FILE, InversionState, inversion_facts, model_name, stage_text
from .mapped import Array, shrink, spread
from .markup import Markup, element
from .report import DPI, html_page, image_element, section, table_element
from .scale import Clip, bounded
from .sheet import Sheet, set_title, style

PANEL = (7.5, 3.2)  # inches
MOST_STAGE_MODELS = 4


def _plane(state: InversionState) -> Plane:
    """In 3D, the vertical plane through the middle."""
    grid = state.plan["grid"]
    axes = [Axis(*each) for each in zip(*map(grid.get, ("axes", "origin", "spacing", "shape")))]
    if len(axes) == 2:
        return Plane((axes[0], axes[1]))
    return Plane((axes[0], axes[2]), "y", float(axes[1].nodes[axes[1].size // 2]))


def _model(folder: Path, state: InversionState, iteration: int) -> Array:
    values = read_npy(folder / model_name(state.method, iteration))
    cut = values[:, values.shape[1] // 2] if values.ndim == 3 else values
    return shrink(cut, slice_figure.MOST_CELLS_A_SIDE)


def _shown_iterations(state: InversionState) -> dict[int, str]:
    """The first model, the ends of some stages, and the last, with their titles."""
    titles = {0: "First model"} if state.method == "fwi" or state.iteration == 0 else {}
    for index in spread(len(state.stages), MOST_STAGE_MODELS) if state.stages else ():
        stage = state.stages[index]
        if (last := stage.first + len(stage.misfits) - 1) > stage.first:
            titles[last] = f"Iteration {last}, stage {index + 1}: {stage_text(stage)}"
    titles.setdefault(state.iteration, f"Iteration {state.iteration}")
    return titles


def plot_models(folder: Path, state: InversionState) -> Sheet:
    with reading(folder / STATE_FILE):
        plane = _plane(state)
    titles = _shown_iterations(state)
    models = [_model(folder, state, iteration) for iteration in titles]
    panels = [(title, model, "Velocity (m/s)") for title, model in zip(titles.values(), models)]
    low, high = min(m.min() for m in models), max(m.max() for m in models)
    scales = {
        "Velocity (m/s)": slice_figure.model_scale(matplotlib.colormaps["viridis"], low, high)
    }
    signed, label = models[-1], "Change of velocity (m/s)"
    if state.method == "lsrtm":
        panels, scales = [(title, model, label) for title, model, _ in panels], {}
    else:
        signed = models[-1] - models[0]
        panels.append(("The last model less the first", signed, label))
    limit = Clip().of(signed)
    colours = matplotlib.colormaps["gray" if state.method == "lsrtm" else "RdBu_r"]
    scales[label] = colours, Normalize(-limit, limit)

    size = slice_figure.panel_size(plane, PANEL)
    sheet = Sheet([size] * len(panels), wide_labels=slice_figure.has_wide_labels(plane))
    bars = {}
    for axes, (title, values, quantity) in zip(sheet.panels, panels):
        shown = bounded(values, limit) if quantity == label else values
        bars[quantity] = slice_figure.draw_values(axes, plane, shown, *scales[quantity])
        slice_figure.set_axes(axes, plane)
        set_title(axes, ", ".join(filter(None, [title, plane.place])))
    sheet.add_bars([(picture, quantity) for quantity, picture in bars.items()])
    return sheet


def plot_misfits(state: InversionState) -> Sheet:
    """Each stage has its own band, so its misfits compare only with each other."""
    sheet = Sheet([(PANEL[0], 2.4)], bars=False)
    axes = sheet.panels[0]
    for number, stage in enumerate(state.stages, 1):
        misfits = np.array(stage.misfits)
        if misfits.size and misfits[0] != 0:
            iterations = stage.first + np.arange(misfits.size)
            label = f"{number}: {stage_text(stage)}"
            axes.plot(iterations, misfits / abs(misfits[0]), ".-", label=label)
    if all(misfit > 0 for stage in state.stages for misfit in stage.misfits):
        axes.set_yscale("log")
    if 1 < len(axes.lines) <= 8:
        axes.legend(title="Stage", fontsize=8)
    axes.set(xlabel="Iteration", ylabel="Misfit over its stage's first")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(True, which="both")
    return sheet


def _picture(sheet: Sheet, text: str) -> Markup:
    png = io.BytesIO()
    sheet.figure.savefig(png, format="png", dpi=DPI)
    return element("figure", image_element(png, text))


def inversion_page(folder: Path, state: InversionState) -> str:
    sections = [table_element([], inversion_facts(folder, state), "facts")]
    with style():
        if state.misfit is not None:
            sections.append(section("misfit", "Misfit", _picture(plot_misfits(state), "Misfit")))
        if state.checksums:
            models = _picture(plot_models(folder, state), "Models")
            sections.append(section("models", "Models", models))
    if state.warnings:
        warnings = (element("pre", warning) for warning in state.warnings)
        sections.append(section("warnings", "Warnings", *warnings))
    sections.append(section("plan", "Plan", element("pre", "\n".join(state.plan["text"]))))
    return html_page(folder, state.status_in(folder), sections)
