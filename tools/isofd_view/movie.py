"""A slice's frames as a GIF or an MP4, all on one colour scale."""

from __future__ import annotations

import math
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from .data import Slice
from .errors import ViewError, WriteError, tell
from .mapped import Array, spread
from .saving import MARK, format_of, replacing
from .slice_figure import NOT_FINITE, RECEIVER, SOURCE, SliceFigure, SliceOptions

MOST_GIF_FRAMES = 400  # Pillow holds them all in memory
NO_DITHER = getattr(Image, "Dither", Image).NONE  # it moved in Pillow 9.1


def movie_figure(item: Slice, options: SliceOptions, dpi: int) -> SliceFigure:
    figure = SliceFigure(item, options.clip.of_frames(item.values), options)
    figure.sheet.figure.set_dpi(dpi)
    return figure


def _palette(samples: Array) -> Image.Image:
    """The commonest colours, and those of the markers, which are too rare to earn a place."""
    marks = [ImageColor.getrgb(colour) for colour in (SOURCE, RECEIVER, NOT_FINITE)]
    palette = Image.fromarray(samples).quantize(256 - len(marks))
    common = np.reshape(palette.getpalette() or [], (-1, 3))[: 256 - len(marks)]
    # Pillow matches colours to six bits, so it takes white for 252. Only white may lie near that.
    common[np.linalg.norm(common - 252, axis=1) < 6] = 255
    palette.putpalette(np.vstack([common, marks]).astype(np.uint8).tobytes())
    return palette


def palette_frames(figure: SliceFigure, frames: Sequence[int]) -> Iterator[Image.Image]:
    """Frames in 256 colours. They share one palette, or the model would flicker."""
    samples = [figure.render(frames[index])[::2, ::2] for index in spread(len(frames), 5)]
    palette = _palette(np.concatenate(samples))
    for frame in frames:
        yield Image.fromarray(figure.render(frame)).quantize(palette=palette, dither=NO_DITHER)


def _write_gif(figure: SliceFigure, frames: range, fps: float, draft: Path) -> None:
    images = palette_frames(figure, frames)
    # A GIF counts in hundredths of a second, and browsers slow down anything under two.
    duration_ms = 10 * max(2, round(100 / fps))
    next(images).save(
        draft,
        "GIF",
        save_all=True,
        append_images=images,
        duration=duration_ms,
        loop=0,
        comment=MARK,
    )


def _write_mp4(figure: SliceFigure, frames: range, fps: float, draft: Path) -> None:
    height, width, _ = figure.render(frames[0]).shape
    command = ["ffmpeg", "-y", "-loglevel", "error", "-f", "rawvideo", "-pix_fmt", "rgb24"]
    command += ["-s", f"{width}x{height}", "-r", str(fps), "-i", "-"]
    # Common players need 4:2:0, which needs even sides.
    command += ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white", "-pix_fmt", "yuv420p"]
    command += ["-metadata", f"comment={MARK}"]
    command += ["-crf", "18", "-movflags", "+faststart", "-f", "mp4", f"file:{draft}"]
    with tempfile.TemporaryFile() as log:
        encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        assert encoder.stdin is not None
        try:
            with suppress(BrokenPipeError), encoder.stdin as pipe:
                for frame in frames:
                    pipe.write(figure.render(frame).tobytes())
        finally:
            status = encoder.wait()
        if status != 0:
            log.seek(0)
            said = log.read().decode(errors="replace").strip().splitlines()
            raise WriteError(f"ffmpeg failed: {said[0] if said else f'status {status}'}")


def write_movie(
    item: Slice, path: Path, options: SliceOptions, *, every: int | None, fps: float, dpi: int
) -> None:
    kind = format_of(path, ("gif", "mp4"))
    if kind == "mp4" and shutil.which("ffmpeg") is None:
        raise ViewError(f"-o {path}: an MP4 needs ffmpeg; install it, or name a .gif")
    item.require_frames()
    count = len(item.values)
    if every is None and kind == "gif" and count > MOST_GIF_FRAMES:
        every = math.ceil(count / MOST_GIF_FRAMES)
        tell(f"the GIF shows 1 frame in {every} of {count:,}; --every 1 or an MP4 keeps them all")
    with replacing(path) as draft:
        write = _write_gif if kind == "gif" else _write_mp4
        write(movie_figure(item, options, dpi), range(0, count, every or 1), fps, draft)
