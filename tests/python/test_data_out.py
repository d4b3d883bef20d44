"""Merged files, components, the direct wave and nodes, from the run file to other readers."""

import os
import shutil
import subprocess
from pathlib import Path

import isofd
import numpy as np
import pytest
from isofd_view import open_run

pytestmark = pytest.mark.usefixtures("build")

MEDIUM = """
grid: {shape: [50, 24], spacing: 12.5}
model:
  velocity: {layers: [{top: 0, value: 1500}, {top: 230, value: 2200}]}
  density: {layers: [{top: 0, value: 1000}, {top: 230, value: 1800}]}
time: {duration: 0.5}
boundary: {width: 10}
source: {wavelet: {frequency: 10}}
run: {backend: cpu, workers: 1, threads: 1}
"""
LINE = """
shots: [[100, 10], [150, 10], [500, 10]]
streamer: [{line: {from: [25, 15], to: [125, 15], count: 5}}]
"""
NODES = """
shots: [[100, 10], [150, 10], [500, 10]]
receivers: [[212, 225], [300, 225]]
"""
BOTH = "output.traces.components=[p, vz]"
MERGE = "output.traces.merge=line.sgy"
SUBTRACT = "output.traces.subtract={velocity: 1500, density: 1000}"


def run(*words, job=LINE, status=0, launcher=(), **environment):
    """Words with an equals sign are settings. Gives what the run said."""
    Path("run.yaml").write_text(MEDIUM + job)
    flags = [part for word in words for part in (("--set", word) if "=" in word else (word,))]
    command = [*launcher, "isofd-coord", "run.yaml", *flags]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment, check=False
    )
    assert done.returncode == status, done.stderr
    return done.stderr


def gathers(folder="out", name="traces.npy"):
    values = np.stack([np.load(path) for path in sorted(Path(folder).glob(f"shot-*/{name}"))])
    assert np.abs(values).max() > 0
    return values


def read(name):
    """The samples, and a function that gives the field at a byte for every trace."""
    segyio = pytest.importorskip("segyio")
    opener, endian = (segyio.su.open, "little") if name.endswith(".su") else (segyio.open, "big")
    with opener(name, ignore_geometry=True, endian=endian) as file:
        headers = [{int(key): value for key, value in h.items()} for h in file.header]
        return file.trace.raw[:], lambda byte: np.array([header[byte] for header in headers])


@pytest.mark.parametrize(("name", "formats"), [("line.sgy", "npy"), ("line.su", "segy")])
def test_a_merged_file_has_every_shot_and_reads_back_as_a_geometry(name, formats):
    run(f"output.traces={{merge: {name}, formats: {formats}}}")
    run("output.directory=again", job=f"geometry: {{file: out/{name}}}")
    samples, field = read(f"out/{name}")
    np.testing.assert_array_equal(samples, gathers("again").reshape(15, -1))
    assert list(field(1)) == list(field(5)) == list(range(1, 16))
    assert list(field(9)) == [1] * 5 + [2] * 5 + [3] * 5
    assert list(field(13)) == [1, 2, 3, 4, 5] * 3
    assert list(field(21)) == [1, 2, 3, 4, 5, 5, 6, 7, 8, 9, 33, 34, 35, 36, 37]
    assert list(field(29)) == [1] * 14 + [2]
    assert set(field(71)) == {-10}
    if name.endswith(".sgy"):
        assert field(181)[0] == 1125
        np.testing.assert_array_equal(2 * field(181), field(73) + field(81))


def test_a_merged_file_keeps_the_fields_numbers_and_has_bins_in_3d():
    rows = ["shot,channel,sx,sy,sz,gx,gy,gz", "77,5,20,20,9,40,20,9", "77,8,20,20,9,60,60,9"]
    Path("g.csv").write_text("\n".join([*rows, "12,3,40,20,9,60,20,9"]))
    small = ("grid.shape=[7, 7, 5]", "time.duration=0.1", "output.traces.cdp_spacing=10")
    run(MERGE, *small, "model.density=null", "model.velocity=1500", job="geometry: {file: g.csv}")
    _, field = read("out/line.sgy")
    assert (list(field(9)), list(field(13))) == ([77, 77, 12], [5, 8, 3])
    assert (list(field(189)), list(field(193))) == ([1, 3, 1], [1, 2, 3])
    assert list(field(21)) == [1, 8, 3]


def test_a_merged_file_is_whole_or_absent():
    merged = Path("out/line.sgy")
    run(MERGE, "output.directory=whole")
    whole = Path("whole/line.sgy").read_bytes()
    assert "waits for shot 2" in run(MERGE, "--shots", "1,3")
    assert not merged.exists()
    run(MERGE, "--shots", "2")
    assert merged.read_bytes() == whole
    assert "merged" not in run(MERGE, "--resume").replace("merged into", "")
    merged.write_bytes(whole[:-4] + b"oops")
    run(MERGE, "--resume")
    assert merged.read_bytes() == whole
    run(MERGE, "--overwrite", status=3, ISOFD_INJECT="i-am-testing:phase=step,job=2,action=kill")
    assert not merged.exists()
    run(MERGE, "--resume")
    assert merged.read_bytes() == whole
    assert "another job's" in run(MERGE, "--overwrite", "--shots", "1", "time.duration=0.4")
    assert not merged.exists()
    merged.write_text("mine")
    assert "isofd did not write it" in run(MERGE, "--overwrite", status=2)
    assert merged.read_text() == "mine"


def test_the_direct_wave_is_subtracted_also_after_a_fault_in_its_pass():
    run(BOTH, "output.directory=whole")
    inject = "i-am-testing:phase=step,step=100,job=2,action=kill"
    run(BOTH, SUBTRACT, "run.checkpoint_interval=1e-6", status=3, ISOFD_INJECT=inject)
    assert open_run("out").report["fault"]["kind"] == "signal"
    run(BOTH, SUBTRACT, "--resume")
    for name in ("traces.npy", "traces-vz.npy"):
        whole, rest = gathers("whole", name), gathers("out", name)
        np.testing.assert_array_equal(rest, whole - gathers("out/direct", name))
        # The echo arrives at 0.3 s, and the direct wave has peaked by 0.24 s.
        assert np.abs(rest[..., :65]).max() < 1e-4 * np.abs(whole[..., :65]).max()
        np.testing.assert_allclose(rest[..., 105:], whole[..., 105:], atol=0.1 * np.abs(rest).max())
    changed = run(BOTH, SUBTRACT.replace("1500", "1490"), "--resume", status=2)
    assert "output.traces.subtract was" in changed


@pytest.mark.filterwarnings("ignore:moving receivers")
def test_components_have_the_same_bits_however_they_are_run(view):
    settings = ("output.traces.components=[p, vx, vz]", "model.aperture=150")
    run(*settings)
    run(*settings, "output.directory=team", "run={backend: cpu, workers: 3, team_size: 3}")
    run(settings[1], "output.directory=plain")
    np.testing.assert_array_equal(gathers(), gathers("plain"))
    assert view("diff", "out", "team", "--tolerance", "0").out.count("traces-vx") == 3
    results = open_run("out")
    assert results.components() == ["p", "vx", "vz"]
    assert results.gather(2, "vz").attrs["units"] == "m/s"
    assert view("plot", "out", "--component", "vz").out == "shot-0001-traces-vz.png\n"
    assert view("plot", "out", "--component", "vy").refused("holds no vy")
    wanted = {"traces": {"components": ["p", "vx", "vz"]}}
    with isofd.Solver("run.yaml", output=wanted, model={"aperture": 150}) as solver:
        data = solver.forward()
    for index, name in enumerate(results.components()):
        np.testing.assert_array_equal(data[:, index], [results.gather(n, name) for n in (1, 2, 3)])
        assert np.array_equal(data[1, index], open_run("team").gather(2, name))


def test_nodes_have_their_true_points_and_numbers(view):
    run(BOTH, MERGE, SUBTRACT, "output.directory=shots", job=NODES)
    table = "geometry: {file: shots/line.sgy}"
    for folder, job in (("lists", NODES), ("file", table)):
        run(BOTH, MERGE, SUBTRACT, "reciprocity=true", f"output.directory={folder}", job=job)
        for name in ("line.sgy", "line-vz.sgy"):
            (samples, field), (wanted, true) = read(f"{folder}/{name}"), read(f"shots/{name}")
            order = [0, 2, 4, 1, 3, 5]
            for byte in (9, 13, 17, 37, 41, 49, 73, 81, 181):
                assert list(field(byte)) == list(true(byte)[order]), byte
            assert np.linalg.norm(samples - wanted[order]) < 1e-3 * np.linalg.norm(wanted)
    node = open_run("lists").gather(2, "vz")
    assert (float(node.x), list(node.source_x)) == (300, [100, 150, 500])
    assert view("plot", "lists").status == 0


def test_mpi_ranks_make_every_pass_and_one_merged_file(build):
    if not (shutil.which("mpirun") and (build / "lib/isofd/libisofd-mpi.so").exists()):
        pytest.skip("needs a build with MPI, and mpirun")
    settings = (BOTH, MERGE, SUBTRACT, "reciprocity=true")
    run(*settings, "output.directory=alone", job=NODES)
    launcher = "mpirun -n 2 --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1"
    run(*settings, job=NODES, launcher=[*launcher.split(), "--mca", "btl", "self,vader"])
    for name in ("line.sgy", "line-vz.sgy"):
        assert Path("out", name).read_bytes() == Path("alone", name).read_bytes()


def test_seg_y_and_python_put_an_arrays_source_at_the_shot():
    run(MERGE, "source.array=[[10, 0], [30, 4]]")
    gather, (_, field) = open_run("out").gather(1), read("out/line.sgy")
    assert (float(gather.source_x), float(gather.source_z)) == (field(73)[0] / 10, field(49)[0])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["output.traces.components=vy"], "the grid is 2D"),
        (["source.type=force_y"], "the grid is 2D"),
        (["source.type=force_z", "source.mode=set"], "source.mode set"),
        (["output.traces.merge=line.npy"], "names no format"),
        ([MERGE, "streamer=null"], "add receivers"),
        ([MERGE, "output.traces.cdp_spacing=1e-9"], "more than SEG-Y can number"),
        ([BOTH, "output.traces.subtract={velocity: 1500}"], "subtract.density"),
        (["output.traces.subtract={velocity: 2500}"], "but the model's only 2200"),
        (["reciprocity=true"], "does not work with a streamer"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(settings, words):
    assert words in run(*settings, "--check", status=2)


def test_a_solver_refuses_what_takes_several_passes():
    Path("run.yaml").write_text(MEDIUM + NODES)
    with pytest.raises(isofd.InputError, match="subtract"):
        isofd.Solver("run.yaml", output={"traces": {"subtract": {"velocity": 1500}}})
    with pytest.raises(isofd.InputError, match="one component"):
        isofd.Solver("run.yaml", reciprocity=True, output={"traces": {"components": ["p", "vz"]}})
