"""Field files, written by segyio, through the coordinator, the package and the viewer."""

import json
import subprocess
from pathlib import Path

import isofd
import numpy as np
import pytest

segyio = pytest.importorskip("segyio")

SAMPLES = 51
# Record, channel, source x and receiver x, in no order. Record 8 has one dead trace.
TRACES = [(8, 1, 300, 325), (5, 1, 100, 140), (8, 2, 300, 350), (5, 2, 100, 180), (8, 3, 300, 375)]
DEAD = 2
JOB = {
    "grid": {"shape": [50, 20], "spacing": 10},
    "model": {"velocity": 2000},
    "time": {"duration": 0.2},
    "source": {"wavelet": {"frequency": 15}},
    "output": {"traces": {"interval": 0.004}},
    "run": {"backend": "cpu", "threads": 1},
}


def write_field(name="field.sgy", values=None, code=1, endian="big", traces=TRACES):
    """IBM floats by default. Without `values`, trace t is all t + 1."""
    spec = segyio.spec()
    spec.format, spec.samples, spec.tracecount = code, 4.0 * np.arange(SAMPLES), len(traces)
    spec.endian = endian
    with segyio.create(name, spec) as file:
        for t, (record, channel, sx, gx) in enumerate(traces):
            numbers = {9: record, 13: channel, 29: 2 if t == DEAD else 1, 115: SAMPLES, 117: 4000}
            file.header[t] = {**numbers, 41: -30, 49: 20, 71: -10, 73: 10 * sx, 81: 10 * gx}
            file.trace[t] = np.full(SAMPLES, t + 1, np.float32) if values is None else values[t]
    return name


def test_recorded_traces_come_in_the_solvers_layout():
    gathers = isofd.read_gathers(write_field())
    assert gathers.traces.shape == (2, 3, SAMPLES)
    assert gathers.traces[:, :, 7].tolist() == [[1, 0, 5], [2, 4, 0]]
    assert gathers.live.tolist() == [[True, False, True], [True, True, False]]
    assert gathers.records.tolist() == [8, 5]
    assert gathers.sources.tolist() == [[300, 0, 20], [100, 0, 20]]
    assert gathers.receivers[1, 1].tolist() == [180, 0, 30]
    assert gathers.times[-1] == pytest.approx(0.2)
    some = isofd.read_gathers(Path("field.sgy"), shots=[1, 0, 1], receiver_depth=7)
    assert np.array_equal(some.traces, gathers.traces[[1, 0, 1]])
    assert some.receivers[0, 0, 2] == 7
    assert isofd.read_gathers("field.sgy", samples=False).traces.shape == (2, 3, 0)


def test_bad_files_and_keys_are_input_errors():
    write_field(values=np.full((5, SAMPLES), np.nan, np.float32), code=5)
    for file, keys, words in [
        ("absent.sgy", {}, "absent.sgy"),
        ("field.sgy", {}, "sample 1 of trace 1 of field.sgy is nan"),
        ("field.sgy", {"elevation": "down"}, "did you mean elevations"),
        ("field.sgy", {"shots": [2]}, "1 to 2"),
    ]:
        with pytest.raises(isofd.InputError, match=words):
            isofd.read_gathers(file, **keys)


def test_a_solver_takes_a_geometry_as_a_file_or_as_an_array():
    with isofd.Solver(**JOB, geometry={"file": write_field()}) as solver:
        data = solver.forward()
    gathers = isofd.read_gathers("field.sgy")
    assert np.array_equal(np.abs(data).max(axis=2) > 0, gathers.live)
    alone = {"shots": [[100, 20]], "receivers": [[140, 30], [180, 30]]}
    with isofd.Solver(**JOB, **alone) as solver:
        assert np.array_equal(solver.forward()[0], data[1, :2])
    table = np.array([(record, sx, 20, gx, 30) for record, _, sx, gx in TRACES], float)
    Path("run.yaml").write_text(json.dumps({**JOB, **alone}))
    with isofd.Solver("run.yaml", geometry=table) as solver:
        assert np.array_equal(solver.forward()[gathers.live], data[gathers.live])


def test_inspect_tells_gathers_from_models(build):
    def inspect(*words):
        return json.loads(subprocess.check_output(["isofd-coord", "--inspect", *words]))

    facts = inspect(write_field())
    assert (facts["shots"], facts["traces"], facts["samples"]) == (2, 5, SAMPLES)
    assert "shape" not in facts
    deeper = inspect("field.sgy", "--set", "geometry.datum=5")
    assert deeper["sources"] == {"min": [100, 0, 25], "max": [300, 0, 25]}
    for places in (lambda x: (x, x), lambda x: (x, 0), lambda x: (x - x % 20, x + 99)):
        write_field("model.sgy", traces=[(t + 1, 1, *places(10 + 10 * t)) for t in range(5)])
        assert inspect("model.sgy")["shape"] == [5, SAMPLES]


def test_the_viewer_draws_any_shot_of_another_programs_file(drawn, view):
    write_field()
    Path("field.su").write_bytes(Path(write_field("l.sgy", None, 5, "little")).read_bytes()[3600:])
    for name in ("field.sgy", "l.sgy", "field.su"):
        axes = drawn("plot", name, "--shot", 2, "--limit", 9).panels[0]
        assert axes.get_title("left") == "Shot 2 (record 5), source at x = 100, z = 20 m"
        assert np.unique(axes.images[0].get_array()).tolist() == [2, 4]
    assert "2 shots, 5 traces" in view("info", "field.sgy").out
    assert view("plot", "field.sgy", "--shot", 3).refused("no shot 3")


def test_the_viewer_compares_a_file_with_a_run_shot_by_shot(view):
    isofd.run(**JOB, geometry=write_field(), progress=False)
    first, second = (np.load(f"out/shot-000{shot}/traces.npy") for shot in (1, 2))
    values = np.array([first[0], second[0], first[1], second[1], first[2]])
    write_field("same.sgy", values.copy())
    outcome = view("diff", "out", "same.sgy", "--tolerance", 1e-5)
    assert outcome.status == 0
    assert "other places" not in outcome.out
    values[3] *= 1.01
    write_field("other.sgy", values)
    assert "FAIL: 1 of 2" in view("diff", "other.sgy", "same.sgy").out
    assert view("diff", "other.sgy", "out", "--shot", 1).status == 0


def test_without_segyio_the_viewer_says_what_it_needs(view, monkeypatch):
    monkeypatch.setattr("isofd_view.gather_file.find_spec", lambda _: None)
    assert view("plot", write_field()).refused("pip install segyio")
    assert view("plot", write_field("ieee.sgy", code=5)).status == 0


def test_a_geometry_is_mapped_from_its_files_and_over_its_model(build, drawn):
    def points(axes, label):
        return next(line for line in axes.lines if line.get_label() == label).get_xydata().tolist()

    Path("g.csv").write_text("shot,sx,sy,sz,gx,gy,gz\n1,10,5,5,20,9,8\n2,50,5,5,60,30,8\n")
    above = drawn("plot", "g.csv", "--shot", 2).panels[0]
    assert points(above, "Sources") == [[10, 5], [50, 5]]
    assert points(above, "Receivers of shot 2") == [[60, 30]]
    side = drawn("plot", write_field(), "--map", "--set", "geometry.receiver_depth=3").panels[1]
    assert points(side, "Receivers") == [[140, 3], [180, 3], [325, 3], [375, 3]]
    Path("run.yaml").write_text(json.dumps({**JOB, "geometry": "field.sgy"}))
    assert len(points(drawn("plot", "run.yaml").panels[0], "Receivers of all shots")) == 4
