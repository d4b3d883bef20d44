"""The viewer on what isofd-coord really writes: whole, failed, running and killed."""

import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from isofd_view import open_run

RUN_FILE = """
grid: {shape: [48, 25, 31], spacing: 10, origin: [500000, 6700000, 0]}
model:
  velocity: {layers: [{top: 0, value: 1500}, {top: 200, value: 2500}]}
time: {steps: 100, dt: 0.001, dispersion_correction: false}
boundary: {type: none}
source:
  position: [500200, 6700100, 100]
  wavelet: {type: ricker, frequency: 12, delay: 0.06}
receivers:
  - line: {from: [500100, 6700100, 80], to: [500400, 6700100, 80], count: 4}
output:
  traces: {interval: 0.001, formats: [npy, segy]}
  slices:
    - {name: xz, axis: y, at: 6700100, every: 0.02}
    - {name: map, axis: z, at: 80, steps: [80]}
run: {backend: cpu, workers: 2, threads: 1}
"""
COORDINATOR = ["isofd-coord", "run.yaml"]
INJECT = "i-am-testing:rank=1,phase=step,step=70,action="


@pytest.fixture(autouse=True)
def _run_file(build, _work_in_a_scratch_folder):
    Path("run.yaml").write_text(RUN_FILE)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_slices_and_traces_agree_where_their_coordinates_meet(view, drawn):
    subprocess.run(COORDINATOR, check=True, timeout=120)
    run = open_run("out")
    recorded = run.gather().sel(receiver=2).sel(time=0.08, method="nearest")
    place = {"x": float(recorded.x), "y": float(recorded.y), "z": float(recorded.z)}
    assert recorded != 0
    for name in run.slice_names():
        frame = run.slice(name).sel(time=0.08, method="nearest")
        assert float(frame.sel({axis: place[axis] for axis in frame.dims})) == pytest.approx(
            float(recorded), rel=1e-4
        )
    assert run.slice("xz").velocity.sel(x=500000, z=[190, 200]).values.tolist() == [1500, 2500]
    traces = "out/shot-0001/traces"
    assert view("diff", f"{traces}.sgy", f"{traces}.npy", "--tolerance", 0).status == 0
    assert "GPt/s" in view("info", "out").out
    seam = drawn("plot", "out", "--seams", "--no-points").panels[0].lines[0].get_xdata()[0]
    assert 500100 < seam < 500400


def test_seams_along_y_are_drawn_across_it(drawn):
    subprocess.run([*COORDINATOR, "--set", "grid.shape=[48, 60, 31]"], check=True)
    (seam,) = drawn("plot", "out", "--slice", "map", "--seams", "--no-points").panels[0].lines
    assert list(seam.get_ydata()) == [6700295, 6700295]


def test_a_failed_run_gives_its_fault_and_what_it_had_made(view, monkeypatch):
    monkeypatch.setenv("ISOFD_INJECT", INJECT + "kill")
    assert subprocess.run(COORDINATOR, timeout=120, check=False).returncode == 3
    assert "Fault (signal): rank 1" in view("info", "out").out
    assert 1 <= len(open_run("out").slice("xz")) <= 4
    assert view("report", "out").status == 0
    assert "Fault (signal)" in Path("report.html").read_text(encoding="utf-8")


def test_a_running_run_is_told_from_a_killed_one(view, monkeypatch):
    monkeypatch.setenv("ISOFD_INJECT", INJECT + "hang")
    with subprocess.Popen([*COORDINATOR, "--set", "run.stall_timeout=600"]) as coordinator:
        try:
            wait_until(lambda: view("movie", "out", "--slice", "xz", "--dpi", 30).status == 0)
            assert open_run("out").status == "running"
            assert "Shot 1: running" in view("info", "out").out
        finally:
            coordinator.kill()
    assert open_run("out").status == "killed"
    assert "Shot 1: killed" in view("info", "out").out


def test_a_preview_shows_the_model_that_the_run_would_use(drawn):
    change = "model.velocity={layers: [{top: 0, value: 1600}, {top: 100, value: 3000}]}"
    sheet = drawn("plot", "run.yaml", "--set", change)
    titles = [axes.get_title("left") for axes in sheet.panels]
    assert titles == ["y = 6700100 m", "x = 500200 m", "z = 100 m"]
    assert np.array_equal(sheet.panels[0].images[0].get_array()[9:11, 0], [1600, 3000])
    assert not Path("out").exists()


def test_a_preview_passes_on_the_coordinators_warnings(view):
    outcome = view("plot", "run.yaml", "--set", "source.wavelet.frequency=60", "--dpi", 30)
    assert (outcome.status, outcome.out) == (0, "run-model.png\n")
    assert "points per wavelength" in outcome.err


def test_a_preview_of_a_bad_run_file_gives_the_coordinators_message(view):
    assert view("plot", "run.yaml", "--set", "grid.spaceing=5").refused("spaceing", "spacing")
