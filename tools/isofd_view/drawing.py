"""From the options of `plot` and `movie` to the right figure of the right data."""

from __future__ import annotations

import difflib
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import matplotlib

from . import preview
from .data import Gather, Image, Plane, Result, Slice, Volume
from .errors import ViewError, tell
from .gather_figure import Gain, GatherOptions, plot_gather, plot_trace
from .gather_file import NEEDS_SEGYIO, SUFFIXES, has_segyio
from .geometry_figure import plot_geometry
from .image_figure import plot_image
from .movie import write_movie
from .results import Run, Shot, open_folder, open_path
from .saving import PICTURE_FORMATS, format_of
from .scale import Clip
from .sheet import Sheet, style
from .slice_figure import SliceOptions, plot_slice

# Options that suit only one kind of picture. On another they are refused, never ignored.
CUT_ONLY = ("axis", "at")
FRAME_ONLY = ("slice", "volume", "time", "step", "frame", "seams", "no_model")
SLICE_ONLY = FRAME_ONLY + CUT_ONLY
GATHER_ONLY = ("gather", "component", "wiggles", "trace", "receivers", "gain", "agc", "normalize")
MODEL_ONLY = ("set", "density")
RESULT_SUFFIXES = (".npy", ".json", *SUFFIXES, *preview.RUN_FILE_SUFFIXES)


def _given(arguments: Namespace, names: Sequence[str]) -> list[str]:
    values = {name: getattr(arguments, name, None) for name in names}
    return [name for name, value in values.items() if value is not None and value is not False]


def _refuse(arguments: Namespace, names: Sequence[str], subject: str) -> None:
    if given := _given(arguments, names):
        raise ViewError(f"--{given[0].replace('_', '-')} does not apply to {subject}")


def _colours(name: str | None) -> str | None:
    if name is not None and name not in matplotlib.colormaps:
        near = difflib.get_close_matches(name, list(matplotlib.colormaps), 1) or ["seismic"]
        raise ViewError(f"--cmap {name}: Matplotlib has no such colour map; try {near[0]}")
    return name


def _slice_options(arguments: Namespace) -> SliceOptions:
    return SliceOptions(
        clip=Clip(arguments.clip, arguments.limit),
        model=not arguments.no_model,
        points=not arguments.no_points,
        seams=arguments.seams,
        colours=_colours(arguments.cmap),
        title=arguments.title,
    )


def _frames_of(shot: Shot, arguments: Namespace) -> Slice | Volume:
    has_only_volumes = shot.volume_names() and not shot.slice_names()
    if arguments.slice is None and (has_only_volumes or _given(arguments, ("volume", *CUT_ONLY))):
        return shot.volume(arguments.volume)
    return shot.slice(arguments.slice)


def _from_shot(shot: Shot, arguments: Namespace) -> Result:
    if _given(arguments, GATHER_ONLY):
        return shot.gather(arguments.component)
    wants_slice = arguments.command == "movie" or _given(arguments, SLICE_ONLY)
    if wants_slice or not shot.has_gather():
        return _frames_of(shot, arguments)
    has_frames = shot.slice_names() or shot.volume_names()
    if has_frames and (item := _frames_of(shot, arguments)).values.size:
        return item
    return shot.gather()


def _as_slice(item: Slice | Volume, arguments: Namespace) -> Slice:
    if isinstance(item, Slice):
        _refuse(arguments, ("volume", *CUT_ONLY), "a slice")
        return item
    _refuse(arguments, ("slice",), "a volume")
    if arguments.volume not in (None, item.name):
        raise ViewError(f"--volume {arguments.volume}: {item.path} is the volume '{item.name}'")
    return item.cut(arguments.axis, arguments.at)


def _chosen_image(found: Run | Result, arguments: Namespace) -> Image | None:
    name = getattr(arguments, "image", None)
    if isinstance(found, Run):
        return found.image(name) if found.makes_images or name else None
    if not isinstance(found, Image):
        _refuse(arguments, ["image"], str(found.path))
        return None
    if name and name != found.name:
        raise ViewError(f"--image {name}: {found.path} is the {found.name}")
    return found


def _chosen(arguments: Namespace) -> Slice | Gather | Image:
    found = open_path(arguments.path)
    if image := _chosen_image(found, arguments):
        return image
    if isinstance(found, Run):
        found = _from_shot(found.shot(arguments.shot), arguments)
    elif arguments.shot not in (None, found.shot):
        raise ViewError(f"--shot {arguments.shot}: {found.path} is one file, and not of that shot")
    elif isinstance(found, Slice) and arguments.slice not in (None, found.name):
        raise ViewError(f"--slice {arguments.slice}: {found.path} is the slice '{found.name}'")
    elif isinstance(found, Gather) and _given(arguments, ["component"]):
        raise ViewError(f"--component picks from a shot's folder, and {found.path} is one file")
    return found if isinstance(found, Gather) else _as_slice(found, arguments)


def _tell_what_is_missing(item: Slice | Gather, arguments: Namespace) -> None:
    if item.shot is None:
        more = (
            "" if item.path.suffix.lower() not in SUFFIXES or has_segyio() else f"; {NEEDS_SEGYIO}"
        )
        tell(
            f"{item.path} has no {item.path.stem}.json beside it, so its geometry is unknown{more}"
        )
    elif isinstance(item, Slice) and item.plane.velocity is None and not arguments.no_model:
        tell(f"{item.path} has no velocity-{item.name}.npy beside it, so no model is shown")


def _default_name(item: Slice | Gather) -> str:
    is_lone = item.path.suffix.lower() in SUFFIXES and not item.path.with_suffix(".json").exists()
    if is_lone and item.shot == 1:
        return item.path.stem
    return item.path.stem if item.shot is None else f"shot-{item.shot:04}-{item.path.stem}"


def _slice_sheet(item: Slice, arguments: Namespace) -> Sheet:
    _refuse(arguments, GATHER_ONLY + MODEL_ONLY, "a slice")
    item.require_frames()
    if arguments.time is not None:
        frame = item.frame_near(arguments.time)
    elif arguments.step is not None:
        frame = item.frame_at_step(arguments.step)
    elif arguments.frame is not None:
        frame = item.frame_numbered(arguments.frame)
    else:
        # Of a run that is going or has failed, the news is in the last frame.
        frame = len(item.values) - 1 if item.partial else len(item.values) // 2
    return plot_slice(item, frame, _slice_options(arguments))


def _gather_sheet(gather: Gather, arguments: Namespace) -> Sheet:
    _refuse(arguments, SLICE_ONLY + MODEL_ONLY, "traces")
    span = arguments.receivers
    options = GatherOptions(
        clip=Clip(arguments.clip, arguments.limit),
        gain=Gain(arguments.gain or 0.0, arguments.agc, arguments.normalize),
        receivers=range(span.start - 1, span.stop - 1) if span else None,
        wiggles=arguments.wiggles,
        colours=_colours(arguments.cmap),
        title=arguments.title,
    )
    if arguments.trace is None:
        return plot_gather(gather, options)
    _refuse(arguments, ("wiggles", "receivers"), "one trace")
    return plot_trace(gather, arguments.trace - 1, options)


def _image_sheet(image: Image, arguments: Namespace) -> Sheet:
    _refuse(arguments, ("shot", *FRAME_ONLY, *GATHER_ONLY, *MODEL_ONLY), f"the {image.name}")
    return plot_image(image, arguments.axis, arguments.at, _slice_options(arguments))


def _result_sheet(arguments: Namespace) -> tuple[Sheet, str]:
    """The picture, and its default name."""
    item = _chosen(arguments)
    if isinstance(item, Image):
        return _image_sheet(item, arguments), item.name
    if isinstance(item, Slice):
        sheet = _slice_sheet(item, arguments)
    else:
        sheet = _gather_sheet(item, arguments)
    _tell_what_is_missing(item, arguments)
    return sheet, _default_name(item) + (f"-{arguments.trace}" if arguments.trace else "")


def _plane_of_model(path: Path, name: str, arguments: Namespace) -> Plane:
    shot = open_folder(path.parent).shot()
    item = shot.volume(name) if name in shot.volume_names() else shot.slice(name)
    return _as_slice(item, arguments).plane


def _model_sheet(arguments: Namespace) -> Sheet | None:
    """The picture of a run file, a preview folder or a result's model, if the path is one."""
    path, options, density = arguments.path, _slice_options(arguments), arguments.density
    quantity, _, name = path.stem.partition("-")
    is_plane = quantity in ("velocity", "density") and path.with_name("shot.json").exists()
    is_run_file = path.suffix.lower() in preview.RUN_FILE_SUFFIXES and not path.is_dir()
    if not (is_plane or is_run_file or (path / preview.PREVIEW_FILE).exists()):
        return None
    _refuse(arguments, (FRAME_ONLY if is_plane else SLICE_ONLY) + GATHER_ONLY, "a model")
    _refuse(arguments, ["image"], "a model")
    if is_run_file:
        settings = arguments.set or []
        return preview.plot_run_file(path, settings, arguments.shot, options, density=density)
    _refuse(arguments, ("set", "shot"), "a model that has been written")
    if is_plane:
        plane = _plane_of_model(path, name, arguments)
        return preview.plot_model([plane], options, density=density or quantity == "density")
    return preview.plot_preview_folder(path, options, density=density)


def _map_sheet(arguments: Namespace) -> Sheet | None:
    """SPS files and tables can only be mapped. SEG-Y and SU are on request."""
    path = arguments.path
    is_other = path.is_file() and path.suffix.lower() not in RESULT_SUFFIXES
    if not (arguments.map or arguments.more or is_other):
        return None
    if path.is_dir() or path.suffix.lower() in preview.RUN_FILE_SUFFIXES:
        raise ViewError(f"{path} is no file of geometry, as --map and several files would need")
    _refuse(
        arguments, (*SLICE_ONLY, *GATHER_ONLY, "image", "density", "cmap", "no_points"), "a map"
    )
    files = [path, *arguments.more]
    try:
        return plot_geometry(files, arguments.set or [], arguments.shot, arguments.title)
    except ViewError as error:
        if arguments.map or arguments.more:
            raise
        raise ViewError(f"{path} is not a result, nor can it be mapped: {error}") from None


def draw_picture(arguments: Namespace) -> Path:
    if arguments.output:
        format_of(arguments.output, PICTURE_FORMATS)
    with style():
        sheet, name = _map_sheet(arguments), f"{arguments.path.stem}-map"
        if sheet is None:
            sheet, name = _model_sheet(arguments), f"{arguments.path.resolve().stem}-model"
        if sheet is None:
            sheet, name = _result_sheet(arguments)
        output: Path = arguments.output or Path(f"{name}.png")
        sheet.save(output, arguments.dpi)
    return output


def draw_movie(arguments: Namespace) -> Path:
    item = _chosen(arguments)
    if not isinstance(item, Slice):
        holds = "traces" if isinstance(item, Gather) else "one picture"
        raise ViewError(f"{item.path} holds {holds}, and a movie needs a slice")
    output: Path = arguments.output or Path(f"{_default_name(item)}.gif")
    with style():
        options = _slice_options(arguments)
        write_movie(
            item, output, options, every=arguments.every, fps=arguments.fps, dpi=arguments.dpi
        )
    _tell_what_is_missing(item, arguments)
    return output
