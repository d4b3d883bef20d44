"""The launcher, and pip."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import isofd_view
import pytest

BUILD_MODULES = ("pip", "setuptools", "wheel")


def run(*command, **environment):
    return subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=240,
        check=False,
    )


@pytest.fixture
def moved(build):
    """The launcher of a tree that has been copied elsewhere."""
    tree = Path("a new placé")
    shutil.copytree(build / "share/isofd/python", tree / "share/isofd/python")
    (tree / "bin").mkdir()
    return Path(shutil.copy(build / "bin/isofd-view", tree / "bin")).resolve()


def test_the_launcher_works_in_a_moved_tree_through_a_link(out, moved):
    Path("link").symlink_to(moved)
    Path("numpy.py").write_text("raise SystemExit('a file of the working folder was imported')")
    done = run("./link", "info", out)
    assert "123 GPt/s" in done.stdout, done.stderr
    assert not list(moved.parents[1].rglob("__pycache__"))


def test_the_launcher_says_what_to_install(moved):
    Path("bare-python").write_text(f'#!/bin/sh\nexec "{sys.executable}" -E -S "$@"\n')
    Path("bare-python").chmod(0o755)
    done = run(moved, "--help", ISOFD_PYTHON="./bare-python")
    assert done.returncode == 2
    assert "apt-get install python3-numpy python3-matplotlib" in done.stderr


def test_the_package_has_the_version_of_the_programs(repository):
    version = re.search(r"^VERSION := (.+)", (repository / "Makefile").read_text(), re.MULTILINE)
    assert isofd_view.__version__ == version[1]


@pytest.mark.skipif(
    not (shutil.which("git") and all(map(importlib.util.find_spec, BUILD_MODULES))),
    reason="git, pip, setuptools or wheel is not installed",
)
def test_pip_builds_a_whole_wheel_from_a_git_url_and_installs_it(out, repository):
    Path("clone/tools").mkdir(parents=True)
    shutil.copy(repository / "tools/pyproject.toml", "clone/tools")
    shutil.copytree(repository / "tools/isofd_view", "clone/tools/isofd_view")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "test"]):
        assert run("git", "-C", "clone", *words).returncode == 0

    pip, offline = (sys.executable, "-m", "pip"), ("--no-index", "--no-deps", "--no-cache-dir")
    url = f"git+{Path('clone').resolve().as_uri()}#subdirectory=tools"
    done = run(*pip, "wheel", *offline, "--no-build-isolation", url)
    assert done.returncode == 0, done.stderr
    done = run(*pip, "install", *offline, "--no-compile", "--target", "site", *Path().glob("*.whl"))
    assert done.returncode == 0, done.stderr

    def files(folder):
        return {path.name for path in (folder / "isofd_view").iterdir() if path.is_file()}

    assert files(Path("site")) == files(repository / "tools")
    assert "123 GPt/s" in run("site/bin/isofd-view", "info", out, PYTHONPATH="site").stdout
