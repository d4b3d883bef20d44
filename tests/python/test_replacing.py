"""What the viewer may replace, and what it makes of a folder whose results were replaced."""

import subprocess
from pathlib import Path

import pytest
from isofd_view import open_run
from matplotlib.figure import Figure

JOB = """
grid: {shape: [24, 12], spacing: 10}
model: {velocity: 2000}
time: {steps: 30}
source: {wavelet: {frequency: 12}}
shots: [[103, 52], [125, 52], [147, 52], [150, 52]]
receivers: [[50, 30]]
run: {backend: cpu}
"""


@pytest.mark.parametrize(
    ("command", "name"),
    [("plot", f"a.{kind}") for kind in ("png", "pdf", "svg", "jpg")]
    + [("movie", "a.gif"), ("info", "a.txt")],
)
def test_the_viewer_replaces_its_own_files_and_no_others(view, out, command, name):
    for _ in range(2):
        assert view(command, out, "-o", name).status == 0
    assert sorted(path.name for path in Path().iterdir()) == [name, "out"]
    Path(name).write_text("mine")
    outcome = view(command, out, "-o", name)
    assert outcome.status == 2
    assert f"{name} would be replaced" in outcome.err
    assert Path(name).read_text() == "mine"


def test_a_users_report_html_is_kept(view, out):
    Path("report.html").write_text("<!DOCTYPE html><title>Mine</title>")
    assert view("report", out, "--shots", "1").refused("report.html would be replaced")
    Path("report.html").write_text("<!DOCTYPE html>\n<title>isofd run: out</title>")
    assert view("report", out, "--shots", "1").status == 0


def test_a_picture_that_the_first_release_may_have_drawn_is_moved_aside(view, out):
    Figure((1, 1)).savefig("a.png")
    before = Path("a.png").read_bytes()
    assert "kept as a.old1.png" in view("plot", out, "-o", "a.png").err
    assert Path("a.old1.png").read_bytes() == before != Path("a.png").read_bytes()


@pytest.mark.parametrize("change", ["model.velocity=1800", "shots=[[10, 9], [20, 9], [30, 9]]"])
@pytest.mark.usefixtures("build")
def test_shots_that_another_job_left_are_not_counted(view, change):
    Path("run.yaml").write_text(JOB)
    subprocess.run(["isofd-coord", "run.yaml"], check=True)
    again = ["isofd-coord", "run.yaml", "--overwrite", "--set", change, "--shots"]
    subprocess.run([*again, "1"], check=True)
    assert open_run("out").shots == [1]
    assert "1 ok" in view("info", "out").out
    subprocess.run([*again, "3"], check=True)
    assert open_run("out").shots == [1, 3]
    assert "Shot 2: other job" in view("info", "out", "--shot", "2").out
