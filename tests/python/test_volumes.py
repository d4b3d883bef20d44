"""Volumes, from the run file to open_run, isofd-view and the XDMF file."""

import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import isofd
import numpy as np
import pytest
from isofd_view import ViewError, open_run

pytestmark = pytest.mark.usefixtures("build")

RUN_FILE = """
grid: {shape: [30, 13, 18], spacing: [10, 12, 8], origin: [500000, -60, 0]}
model:
  velocity: {layers: [{top: 0, value: 1500}, {top: 75, value: 2500}]}
  density: {layers: [{top: 0, value: 1000}, {top: 75, value: 2000}]}
time: {steps: 40, dt: 0.001}
boundary: {width: 4}
source: {wavelet: {frequency: 12, delay: 0.01}}
shots: [[500140, 12, 40]]
receivers: [[500180, 0, 40]]
output:
  slices: [{name: xz, axis: y, at: 12, every: 0.02}]
  volumes: [{name: cube, every: 0.02, stride: [3, 2, 1], from: [500020, -60, 16]}]
run: {backend: cpu, workers: 1, threads: 1}
"""
FLAT = (
    "grid={shape: [60, 18], spacing: 10}",
    "shots=[[100, 40], [450, 40]]",
    "receivers=null",
    "streamer=[[40, 0]]",
    "output={slices: [{name: xz, every: 0.02}], volumes: [{name: cube, every: 0.02, stride: 4}]}",
)
SHOT = Path("out/shot-0001")


def run(*words, status=0, **environment):
    """Words with an equals sign are settings. Gives what the run said."""
    Path("run.yaml").write_text(RUN_FILE)
    flags = [part for word in words for part in (("--set", word) if "=" in word else (word,))]
    done = subprocess.run(
        ["isofd-coord", "run.yaml", *flags],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done.stderr


def assert_is_part_of(plane, whole):
    """In its values and its model, wherever its coordinates say that it lies."""
    wanted = whole.sel(x=plane.x, z=plane.z)
    assert np.abs(wanted).max() > 0
    for found, exact in (
        (plane, wanted),
        *((plane[k], wanted[k]) for k in ("velocity", "density")),
    ):
        np.testing.assert_array_equal(found, exact)


def test_open_run_cuts_the_plane_that_a_slice_records():
    run()
    results = open_run("out")
    cube = results.volume()
    assert results.volume_names() == ["cube"] and results.slice_names() == ["xz"]
    assert cube.dims == ("time", "x", "y", "z") and cube.shape == (3, 10, 7, 16)
    assert not cube.values.flags.writeable and not cube.values.flags.owndata
    np.testing.assert_array_equal(cube, np.load(SHOT / "volume-cube.npy"))
    assert_is_part_of(cube.sel(y=12), results.slice())
    with pytest.raises(ViewError, match="no volume 'xz'; it has cube"):
        results.volume("xz")


def test_in_2d_each_shot_keeps_the_volumes_nodes_that_lie_in_its_aperture(view):
    run(*FLAT, "model.aperture=70", "output.traces.subtract={velocity: 1500, density: 1000}")
    results = open_run("out")
    for shot in (1, 2):
        cube, whole = results.volume(shot=shot), results.slice(shot=shot)
        assert cube.dims == ("time", "x", "z") and len(whole.x) < 30
        assert list(cube.x) == [x for x in whole.x if x % 40 == 0]
        assert_is_part_of(cube, whole)
    assert not list(Path("out/direct").glob("*/*cube*"))
    assert view("plot", "out", "--volume", "cube", "--at", 0).refused("is 2D")


def test_the_xdmf_file_leads_to_every_frame_and_to_the_model():
    run()
    cube = open_run("out").volume()
    grids = ElementTree.parse(SHOT / "volume-cube.xdmf").findall("Domain/Grid/Grid")
    assert [float(grid.find("Time").get("Value")) for grid in grids] == [0, 0.02, 0.04]
    for grid, frame in zip(grids, cube):
        assert grid.find("Topology").get("Dimensions") == "10 7 16"
        geometry = [item.text for item in grid.findall("Geometry/DataItem")]
        assert geometry == ["500020 -60 16", "30 24 8"]
        wanted = {"pressure": frame, "velocity": cube.velocity, "density": cube.density}
        for name, values in wanted.items():
            item = grid.find(f"Attribute[@Name='{name}']/DataItem")
            found = np.fromfile(SHOT / item.text, "<f4", frame.size, offset=int(item.get("Seek")))
            shape = [int(size) for size in item.get("Dimensions").split()]
            np.testing.assert_array_equal(found.reshape(shape), values)


def test_the_viewer_cuts_planes(view, drawn):
    run("output.slices=[]")
    cube = open_run("out").volume()
    assert "3 frames of 10 × 7 × 16 nodes" in view("info", "out").out
    assert "-60 to 84 m by 24" in view("info", SHOT / "volume-cube.json").out
    for words, axis, at in (((), "y", 12), (("--axis", "z", "--at", 82), "z", 80)):
        panel = drawn("plot", "out", *words, "--limit", 1e9).panels[0]
        assert panel.get_title("left").startswith(f"Shot 1, {axis} = {at} m, t = ")
        model, wave = (image.get_array().T for image in panel.images)
        np.testing.assert_array_equal(wave, cube[1].sel({axis: at}))
        np.testing.assert_array_equal(model, cube.velocity.sel({axis: at}))
    panel = drawn("plot", SHOT / "density-cube.npy", "--axis", "x").panels[0]
    np.testing.assert_array_equal(panel.images[0].get_array().T, cube.density.sel(x=500140))
    assert view("movie", "out", "--axis", "x", "--dpi", 20).out == "shot-0001-volume-cube.gif\n"
    assert view("plot", "out", "--at", 100).refused("holds y from -60 to 84 m")
    assert view("plot", "out", "--gather", "--at", 0).refused("--at does not apply")
    assert view("plot", SHOT / "volume-cube.npy", "--volume", "a").refused("is the volume 'cube'")


def test_diff_finds_one_changed_node_and_draws_its_plane(view, drawn):
    run()
    shutil.copytree("out", "changed")
    assert "volume cube: relative L2 error 0," in view("diff", "out", "changed").out
    np.load("changed/shot-0001/volume-cube.npy", mmap_mode="r+")[1, 9, 5, 15] += 1
    outcome = view("diff", "out", "changed")
    assert outcome.status == 1 and "largest difference 1.000e+00, most in frame 1" in outcome.out
    panel = drawn("diff", "out", "changed", "-o", "diff.png").panels[2]
    assert "y = 60 m" in panel.get_title("left")


def test_a_failed_run_shows_its_whole_frames(view):
    inject = "i-am-testing:phase=step,step=30,action=kill"
    run("output.slices=[]", "receivers=null", status=3, ISOFD_INJECT=inject)
    run("output.slices=[]", "receivers=null", "output.directory=whole")
    cube = open_run("out").volume()
    assert cube.partial
    np.testing.assert_array_equal(cube, open_run("whole").volume()[:2])
    assert view("report", "out").status == 0
    page = Path("report.html").read_text(encoding="utf-8")
    assert "partial-volume-cube.npy" in page and page.count("<img") == 2


def test_overwrite_removes_a_volumes_files_and_never_a_users():
    run()
    run("--overwrite", "output.volumes=[]")
    assert not list(SHOT.glob("*cube*"))
    (SHOT / "volume-cube.xdmf").write_text("mine")
    assert "volume-cube.xdmf" in run("--overwrite", status=2)
    assert (SHOT / "volume-cube.xdmf").read_text() == "mine"


def test_what_cannot_record_volumes_refuses_them_by_name():
    only = (*FLAT, "output.slices=[]")
    assert "the job records volumes" in run(*only, "run.batch=2", status=2)
    nodes = ("streamer=null", "receivers=[[50, 50]]", "reciprocity=true")
    assert "output.volumes" in run(*only, *nodes, status=2)
    np.save("stack.npy", np.full((2, 60, 18), 1500, np.float32))
    assert "output.volumes" in run(
        *only, "model={velocity: {file: stack.npy, stack: true}}", status=2
    )


@pytest.mark.filterwarnings("ignore:.*the wavelet starts", "ignore:absorbing layers of 4")
def test_isofd_run_writes_volumes_and_a_solver_writes_nothing():
    Path("run.yaml").write_text(RUN_FILE)
    with isofd.Solver("run.yaml") as solver:
        traces = solver.forward()
    assert not Path("out").exists()
    volumes = [{"name": "a", "steps": [40], "stride": (2, 3, 4)}]
    results = isofd.run("run.yaml", output={"volumes": volumes})
    assert results.volume("a").shape == (1, 15, 5, 5)
    np.testing.assert_array_equal(results.gather(), traces[0])
