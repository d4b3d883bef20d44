"""One HTML page that holds all there is to see of a run, and needs no other file."""

from __future__ import annotations

import base64
import hashlib
import io
from collections.abc import Iterable, Sequence
from importlib import resources
from pathlib import Path

from .data import Gather, Slice, Volume
from .gather_figure import GatherOptions, plot_gather
from .image_figure import plot_image
from .mapped import spread
from .markup import Markup, element
from .movie import movie_figure, palette_frames
from .results import Run, Shot
from .slice_figure import SliceOptions
from .summary import TIME_KINDS, Summary, Worker, describe, describe_shot, summarise

DPI = 100
FRAME_BUDGET = 160  # for the whole page, which then stays small enough to mail
FRAMES_A_SLICE = (8, 48)
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def _asset(name: str) -> str:
    return (resources.files("isofd_view") / name).read_text(encoding="utf-8")


def image_element(png: io.BytesIO, text: str, **attributes: object) -> Markup:
    address = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return element("img", src=address, alt=text, **attributes)


def table_element(
    headings: Sequence[object], rows: Iterable[Sequence[object]], kind: str
) -> Markup:
    head = [element("tr", *(element("th", cell) for cell in headings))] if headings else []
    body = (element("tr", *(element("td", cell) for cell in row)) for row in rows)
    return element("table", *head, *body, class_=kind)


def section(name: str, title: str, *content: object) -> Markup:
    return element("section", element("h2", title), *content, id=name)


def _worker_row(worker: Worker) -> list[object]:
    parts = (
        element("span", class_=kind, style=f"width:{share:.2%}", title=f"{kind} {share:.0%}")
        for kind, share in zip(TIME_KINDS, worker.shares)
    )
    bar = element("div", *parts, class_="bar")
    return [worker.name, bar, *(f"{seconds:,.3f} s" for seconds in worker.seconds)]


def _run_sections(summary: Summary) -> list[Markup]:
    sections = [table_element([], summary.facts, "facts")]
    if summary.faults:
        boxes = (
            element("div", element("h3", fault.heading), element("pre", "\n".join(fault.lines)))
            for fault in summary.faults
        )
        sections.append(section("faults", "Faults", *boxes))
    if summary.warnings:
        warnings = (element("pre", warning) for warning in summary.warnings)
        sections.append(section("warnings", "Warnings", *warnings))
    if summary.plan:
        sections.append(section("plan", "Plan", element("pre", "\n".join(summary.plan))))
    if summary.workers:
        keys = (element("span", element("i", class_=kind), kind) for kind in TIME_KINDS)
        table = table_element(["worker", "", *keys], map(_worker_row, summary.workers), "times")
        sections.append(section("workers", "Where each worker's time went", table))
    return sections


def _gather_picture(gather: Gather) -> list[Markup]:
    png = io.BytesIO()
    plot_gather(gather, GatherOptions()).figure.savefig(png, format="png", dpi=DPI)
    return [image_element(png, "Shot gather")]


def _slice_player(item: Slice, most_frames: int) -> list[Markup]:
    frames = spread(len(item.values), most_frames)
    start = len(frames) // 2
    figure = movie_figure(item, SliceOptions(seams=True), DPI)
    images = []
    for index, picture in enumerate(palette_frames(figure, frames)):
        png = io.BytesIO()
        picture.save(png, "PNG")
        images.append(image_element(png, item.frame_label(frames[index]), hidden=index != start))
    if len(frames) == 1:
        return images
    thinned = f"{len(frames)} of {len(item.values):,} frames" * (len(frames) < len(item.values))
    controls = element(
        "div",
        element("button", "Play", type="button"),
        element("input", type="range", min=0, max=len(frames) - 1, value=start, aria_label="Time"),
        element("output", item.frame_label(frames[start])),
        element("small", thinned),
        class_="controls",
    )
    return [element("div", *images, controls, class_="player")]


def _shot_section(shot: Shot, most_frames: int) -> Markup:
    figures = []
    for item in shot.items():
        content = []
        if item.values.size:
            shown = item.cut() if isinstance(item, Volume) else item
            content = (
                _slice_player(shown, most_frames)
                if isinstance(shown, Slice)
                else _gather_picture(shown)
            )
        caption = element("figcaption", element("code", item.path.name), f" {describe(item)}")
        figures.append(element("figure", caption, *content))
    return section(f"shot-{shot.id}", f"Shot {shot.id}: {describe_shot(shot)}", *figures)


def _images_section(run: Run) -> Markup:
    figures = []
    for image in run.images():
        png = io.BytesIO()
        plot_image(image, None, None, SliceOptions()).figure.savefig(png, format="png", dpi=DPI)
        caption = element("figcaption", element("code", image.path.name), f" {describe(image)}")
        figures.append(element("figure", caption, image_element(png, image.quantity)))
    return section("images", "Images", *figures)


def _shot_list(run: Run, shown: Sequence[Shot]) -> Markup:
    drawn = {shot.id for shot in shown}
    rows = (
        (element("a", n, href=f"#shot-{n}") if n in drawn else n, describe_shot(shot))
        for n, shot in run.shots.items()
    )
    note = f"This page draws {len(shown)} of {len(run.shots):,} shots; --shots chooses others."
    notes = [element("p", note)] if len(shown) < len(run.shots) else []
    table = element("div", table_element(["shot", "status"], rows, "shots"), class_="scroll")
    return section("shots", "Shots", *notes, table)


def report_page(run: Run, shots: Sequence[Shot]) -> str:
    slices = sum(len(shot.slice_names()) + len(shot.volume_names()) for shot in shots)
    most_frames = min(max(FRAME_BUDGET // max(slices, 1), FRAMES_A_SLICE[0]), FRAMES_A_SLICE[1])
    sections = [
        *_run_sections(summarise(run)),
        *([_images_section(run)] if run.image_names() else []),
        *([_shot_list(run, shots)] if len(run.shots) > 1 else []),
        *(_shot_section(shot, most_frames) for shot in shots),
    ]
    return html_page(run.folder, run.status, sections)


def html_page(folder: Path, status: str, sections: Sequence[Markup]) -> str:
    script = _asset("report.js")
    # The browser runs this one script and fetches nothing, whatever text the page may quote.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"{POLICY}; script-src 'sha256-{digest}'"
    title = f"isofd run: {folder.resolve().name}"
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=policy),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", Markup(_asset("report.css"))),
    )
    body = element(
        "body",
        element("h1", title, " ", element("span", status, class_="status", data_is=status)),
        *sections,
        element("script", Markup(script)),
    )
    return f"<!DOCTYPE html>\n{element('html', head, body, lang='en')}\n"
