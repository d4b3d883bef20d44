import shutil
import subprocess
from pathlib import Path

import made_up
import numpy as np
import pytest
from PIL import Image, ImageSequence


def gif_frames(path):
    with Image.open(path) as movie:
        return [np.array(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(movie)]


def test_a_gif_has_every_frame_on_one_colour_scale(out, view):
    values = np.ones_like(made_up.frames()) * np.float32([1, 1, 0.1, 1, -1])[:, None, None]
    np.save(out / "shot-0001/slice-xz.npy", values)
    assert view("movie", out, "-o", "m.gif", "--dpi", 40, "--no-model").status == 0
    frames = gif_frames("m.gif")
    row, column = len(frames[0]) // 3, frames[0].shape[1] // 3
    strong, _, weak, again, negative = (frame[row, column] for frame in frames)
    assert strong.tolist() == again.tolist()
    assert weak.min() > 200 > strong.max()
    assert strong[0] > strong[2]
    assert negative[2] > negative[0]


def test_a_gif_keeps_its_paper_white_and_its_source_yellow(out, view):
    assert view("movie", out, "-o", "m.gif", "--every", 4).status == 0
    frame = gif_frames("m.gif")[-1]
    assert frame[0, 0].tolist() == [255, 255, 255]
    assert (frame == [255, 210, 31]).all(axis=2).any()


def test_a_long_gif_is_thinned_with_a_notice(out, view, monkeypatch):
    monkeypatch.setattr("isofd_view.movie.MOST_GIF_FRAMES", 3)
    assert "1 frame in 2" in view("movie", out, "--dpi", 40).err
    assert len(gif_frames("shot-0001-slice-xz.gif")) == 3


@pytest.mark.skipif(not shutil.which("ffprobe"), reason="ffmpeg is not installed")
def test_an_mp4_has_every_frame(out, view):
    assert view("movie", out, "-o", "m.mp4", "--dpi", 41).status == 0
    command = "ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0 m.mp4"
    assert int(subprocess.check_output(command.split())) == len(made_up.STEPS)


def test_an_mp4_without_ffmpeg_is_refused_with_the_remedy(out, view, monkeypatch):
    monkeypatch.setenv("PATH", str(Path.cwd()))
    assert view("movie", out, "-o", "m.mp4").refused("ffmpeg", ".gif")


def test_a_failing_ffmpeg_leaves_the_earlier_movie(out, view, monkeypatch):
    Path("ffmpeg").write_text("#!/bin/sh\necho no encoder >&2\nexit 1\n")
    Path("ffmpeg").chmod(0o755)
    Path("m.mp4").write_text("earlier")
    monkeypatch.setenv("PATH", str(Path.cwd()))
    assert view("movie", out, "-o", "m.mp4").refused("no encoder", status=5)
    assert Path("m.mp4").read_text() == "earlier"
    assert not list(Path().glob(".*"))
