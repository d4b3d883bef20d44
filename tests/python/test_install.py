"""The launcher, and pip."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import isofd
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


def test_the_package_finds_the_program_beside_it_and_no_other(moved):
    find = (sys.executable, "-c", "import isofd._programs as p; print(p.find_program())")
    packages = str(moved.parents[1] / "share/isofd/python")
    assert "lacks its program" in run(*find, PYTHONPATH=packages).stderr
    program = shutil.copy(shutil.which("isofd-coord"), moved.parent)
    assert run(*find, PYTHONPATH=packages).stdout == f"{program}\n"


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_a_program_gets_every_core_although_openmp_has_bound_python_to_one(build):
    script = """
import ctypes, os, subprocess, isofd._programs
ctypes.CDLL("libgomp.so.1")
with isofd._programs.all_cores():
    subprocess.run(["env", "-i", "nproc"])
print(len(os.sched_getaffinity(0)))"""
    packages = str(build / "share/isofd/python")
    done = run(sys.executable, "-c", script, OMP_PLACES="threads", PYTHONPATH=packages)
    assert done.stdout.split() == [str(len(os.sched_getaffinity(0))), "1"], done.stderr


def test_the_packages_have_the_version_of_the_programs(repository):
    version = re.search(r"^VERSION := (.+)", (repository / "Makefile").read_text(), re.MULTILINE)
    assert isofd.__version__ == isofd_view.__version__ == version[1]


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
