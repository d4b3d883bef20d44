"""Runs the commands of docs/tutorial.md just as the page has them."""

import os
import re
import subprocess
import sys
from pathlib import Path

from PIL import Image


def test_the_tutorial_works_as_written(repository, build, capsys, monkeypatch):
    page = (repository / "docs/tutorial.md").read_text(encoding="utf-8")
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

    printed = re.search(r"peaks at (\S+ s)", capsys.readouterr().out)[1]
    assert f"This prints {printed}" in page
    for name in re.findall(r"\(images/(.*?)\)", page):
        with Image.open(name) as made, Image.open(repository / "docs/images" / name) as shown:
            assert abs(made.width / made.height - shown.width / shown.height) < 0.01
    with Image.open("wavefield.gif") as movie:
        assert movie.n_frames == 51
    assert Path("out/shot-0001/traces.sgy").exists()
