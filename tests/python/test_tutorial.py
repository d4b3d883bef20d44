"""Runs the commands of the tutorials just as the pages have them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image


def follow(repository, name, monkeypatch):
    page = (repository / "docs" / name).read_text(encoding="utf-8")
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert {language for language, _ in blocks} == {"sh", "python"}
    Path("bin").mkdir()
    Path("bin/python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    Path("bin/python3").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}")

    for language, code in blocks:
        if language == "python":
            exec(code, {})
            continue
        done = subprocess.run(["sh", "-ec", code], capture_output=True, timeout=400, check=False)
        assert done.returncode == 0, done.stderr.decode()
        assert b"warning" not in done.stderr.lower()

    for picture in re.findall(r"\(images/(.*?)\)", page):
        with Image.open(picture) as made, Image.open(repository / "docs/images" / picture) as shown:
            assert abs(made.width / made.height - shown.width / shown.height) < 0.01
    return page


def test_the_tutorial_works_as_written(repository, build, capsys, monkeypatch):
    page = follow(repository, "tutorial.md", monkeypatch)
    printed = re.search(r"peaks at (\S+ s)", capsys.readouterr().out)[1]
    assert f"This prints {printed}" in page
    with Image.open("wavefield.gif") as movie:
        assert movie.n_frames == 51
    assert Path("out/shot-0001/traces.sgy").exists()


def test_the_imaging_tutorial_images_each_bed_at_its_depth(repository, build, monkeypatch):
    follow(repository, "imaging-tutorial.md", monkeypatch)
    image, steps = np.load("out/image.npy"), np.gradient(np.load("true.npy"), axis=1)
    for x in (30, 45, 60, 75, 90, 130):
        tops = [z for z in range(5, 68) if steps[x, z - 5 : z + 6].argmax() == 5]
        assert len(tops) == 4
        for z in tops:
            assert abs(image[x, z - 5 : z + 6].argmax() - 5) <= 1
