"""born, gradient and migrate through isofd-coord: observed files in, a results folder out."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import isofd
import isofd_view
import numpy as np
import pytest
from solving import assert_same_bits, wait_until, write_run_file

segyio = pytest.importorskip("segyio")
pytestmark = pytest.mark.usefixtures("build")

BACKEND = os.environ.get("ISOFD_TEST_BACKEND", "cpu")
SHOTS = np.array([[105.0, 22], [200, 22], [295, 31]])
RECEIVERS = np.stack([np.linspace(12.5, 362.5, 8), np.full(8, 13)], axis=1)
INTERVAL = 0.004
SMOOTH = np.full((40, 24), 2000, np.float32)
STEPPED = SMOOTH + np.float32(200) * (np.arange(24) >= 14)
SURVEY = {"shots": SHOTS, "receivers": RECEIVERS, "time": {"duration": 0.36}}


def job(velocity=SMOOTH, **sections):
    return {
        "grid": {"spacing": 10},
        "model": {"velocity": velocity, "max_velocity": 2300},
        "boundary": {"width": 10},
        "source": {"wavelet": {"frequency": 15}},
        "run": {"threads": 1, "workers": 1, "backend": BACKEND},
        **sections,
    }


def coord(sections, *flags, out="out", status=0):
    """What the run said."""
    command = ["isofd-coord", write_run_file(sections), "--set", f"output.directory={out}", *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == status, done.stderr
    return done.stderr


def traces_in(folder):
    return np.array([np.load(path) for path in sorted(Path(folder).glob("shot-*/traces.npy"))])


def record(velocity=STEPPED, out="field", traces=None, **sections):
    """Writes a results folder, with line.sgy in it."""
    output = {"traces": {"interval": INTERVAL, "merge": "line.sgy", **(traces or {})}}
    coord(job(velocity, **{**SURVEY, **sections}, output=output), out=out)
    return traces_in(out)


def gradient(observed="field", *flags, out="out", **sections):
    """The misfit and the gradient."""
    coord(job(task="gradient", observed=observed, **sections), "--overwrite", *flags, out=out)
    run = isofd_view.open_run(out)
    return run.misfit, np.array(run.gradient)


def write_segy(name, traces, *, interval=INTERVAL, delay_ms=0, rows=None, fields=None):
    """`rows` are (shot, receiver) pairs. Positions are rounded to whole metres."""
    rows = rows or list(np.ndindex(traces.shape[:2]))
    spec = segyio.spec()
    spec.format, spec.tracecount = 5, len(rows)
    spec.samples = 1000 * interval * np.arange(traces.shape[2])
    with segyio.create(name, spec) as file:
        for t, (shot, receiver) in enumerate(rows):
            (sx, sz), (gx, gz) = SHOTS[shot], RECEIVERS[receiver]
            header = {9: shot + 1, 41: -gz, 49: sz, 73: sx, 81: gx, 109: delay_ms}
            header.update({117: interval * 1e6, **(fields or {}).get((shot, receiver), {})})
            file.header[t] = {byte: round(value) for byte, value in header.items()}
            file.trace[t] = traces[shot, receiver].astype(np.float32)
    return name


def l2(residual):
    return 0.5 * INTERVAL * np.sum(np.square(residual, dtype=np.float64))


def error(found, wanted):
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


def test_every_form_of_the_same_traces_gives_the_solvers_misfit_and_gradient():
    observed, modelled = record(), record(SMOOTH, "smooth")
    record(out="su", traces={"merge": "line.su", "formats": ["segy"]})
    with isofd.Solver(**job(**SURVEY, output={"traces": {"interval": INTERVAL}})) as solver:
        misfit, wanted = solver.gradient(SMOOTH, observed)
    assert misfit == pytest.approx(l2(modelled - observed), rel=1e-6)
    pieces = [f"su/shot-000{shot}/traces.sgy" for shot in (1, 2, 3)]
    for files in ("field", "field/line.sgy", "su", "su/line.su", pieces):
        found = gradient({"file": files})
        assert found[0] == misfit
        assert_same_bits(found[1], wanted)
    report = json.loads(Path("out/report.json").read_text())
    each = [l2(shot) for shot in modelled - observed]
    assert [shot["misfit"] for shot in report["shots"]] == pytest.approx(each, rel=1e-6)
    assert report["task"] == "gradient" and not list(Path("out").glob("*/traces*"))


def test_the_true_model_has_no_misfit_and_no_warning():
    record(SMOOTH)
    said = coord(job(task="gradient", observed="field/line.sgy"))
    assert isofd_view.open_run("out").misfit == 0
    assert "the misfit is 0, so the gradient is all zero" in said and "warning" not in said


def test_traces_are_matched_by_position_and_missing_dead_and_zero_ones_count_for_nothing():
    observed, modelled = record(), record(SMOOTH, "smooth")
    rows = [row for row in np.ndindex(3, 8) if row != (0, 3)]
    np.random.default_rng(1).shuffle(rows)
    spoilt = observed.copy()
    spoilt[1, 2], spoilt[2, 5] = np.nan, 0
    write_segy("mixed.sgy", spoilt, rows=rows, fields={(1, 2): {29: 2}})
    misfit, _ = gradient("mixed.sgy", **SURVEY)
    residual = modelled - observed
    residual[0, 3] = residual[1, 2] = residual[2, 5] = 0
    assert misfit == pytest.approx(l2(residual), rel=1e-6)
    assert "2 receivers dead" in Path("out/plan.json").read_text()


def test_finer_late_and_short_records_count_where_they_were_recorded():
    fine, coarse = record(traces={"interval": 0.001}), record(out="coarse")
    residual = record(SMOOTH, "smooth") - coarse
    whole, wanted = gradient("coarse")
    misfit, found = gradient("field")
    assert misfit == pytest.approx(whole, rel=0.01) and error(found, wanted) < 0.01
    hum = np.abs(fine).max() * np.sin(2 * np.pi * 230 * 0.001 * np.arange(361)) * np.hanning(361)
    write_segy("hum.sgy", fine + hum, interval=0.001)
    sampling = {**SURVEY, "output": {"traces": {"interval": INTERVAL}}}
    misfit, found = gradient("hum.sgy", **sampling)
    assert misfit == pytest.approx(whole, rel=1e-3) and error(found, wanted) < 1e-3
    write_segy("part.sgy", coarse[..., 55:75], delay_ms=220)
    assert gradient("part.sgy", **sampling)[0] == pytest.approx(l2(residual[..., 55:75]), rel=1e-6)


@pytest.mark.filterwarnings("ignore::isofd.IsofdWarning")
def test_a_misfit_function_counts_only_what_the_jobs_files_recorded():
    observed = record()
    observed[1, 3] = 0
    write_segy("part.sgy", observed[..., 30:75], delay_ms=120, fields={(0, 1): {81: 900}})
    files = {"file": "part.sgy", "outside": "dead"}
    with isofd.Solver(**job(task="gradient", observed=files, time=SURVEY["time"])) as solver:
        misfit, wanted = solver.gradient()
        found = solver.gradient(misfit=lambda d, o: (l2(d - o), INTERVAL * (d - o) + (d == 0)))
    assert found[0] == pytest.approx(misfit, rel=1e-6, abs=0) and error(found[1], wanted) < 1e-4


def test_records_whose_time_zero_is_the_wavelets_peak_give_the_same_image():
    record()
    record(out="peak", traces={"time_zero": "peak"})
    images = []
    for observed, zero in [("field", "start"), ("peak", "start"), ("peak/line.sgy", "peak")]:
        output = {"traces": {"time_zero": zero}}
        sections = job(task="migrate", observed=observed, output=output)
        sections["time"] = {"duration": 0.26 if zero == "peak" else 0.36}
        coord(sections, "--overwrite")
        images.append(np.load("out/image.npy"))
    assert error(images[1], images[0]) < 1e-3 and error(images[2], images[0]) < 1e-3


def test_observed_gives_a_forward_run_its_geometry_and_times():
    observed = record()
    assert "no task" in coord(job(STEPPED, observed="field/line.sgy"))
    assert_same_bits(traces_in("out"), observed)
    assert isofd_view.open_run("out").report["task"] == "forward"
    first = job(STEPPED, task="forward", observed="not-made-yet.sgy", **SURVEY)
    assert "no task" not in coord(first, out="first")


@pytest.mark.parametrize("sign", [1, -1])
def test_a_step_in_velocity_is_a_peak_of_its_sign_at_its_depth(sign):
    coord(job(task="born", **SURVEY, imaging={"perturbation": sign * (STEPPED - SMOOTH)}), out="b")
    coord(job(task="migrate", observed="b", imaging={"mute": {"velocity": 1e5}}))
    column = sign * np.load("out/image.npy")[15:25].mean(axis=0)
    assert np.abs(column).argmax() in (13, 14) and column[13] > 0
    assert column[13] == pytest.approx(column[14], rel=0.15)


def test_each_form_of_a_perturbation_gives_the_solvers_born_data():
    change = SMOOTH - STEPPED
    with isofd.Solver(**job(**SURVEY)) as solver:
        wanted = solver.born(SMOOTH, change)
    np.save("km.npy", change.T.astype(float) / 1000)
    np.save("fine.npy", np.repeat(change, 2, axis=0))
    for perturbation in (
        change,
        {"layers": [{"top": 0, "value": 0}, {"top": 135, "value": -200}]},
        {"file": "km.npy", "unit": "km/s", "axes": "zx"},
        {"file": "fine.npy", "spacing": [5, 10]},
    ):
        coord(job(task="born", **SURVEY, imaging={"perturbation": perturbation}), "--overwrite")
        assert_same_bits(traces_in("out"), wanted)
    other = job(task="born", **SURVEY, imaging={"perturbation": -change})
    assert "imaging.perturbation was" in coord(other, "--resume", status=2)
    change[3, 4] = np.nan
    said = coord(job(task="born", **SURVEY, imaging={"perturbation": change}), status=2)
    assert "is NaN at node x 3, z 4" in said


def test_teams_job_arrays_and_apertures_add_up_to_the_same_bits():
    record(receivers=None, streamer=[[-40, 13], [55, 13]])
    model = {"velocity": SMOOTH, "max_velocity": 2300, "aperture": 30}
    misfit, wanted = gradient(model=model)
    assert not wanted[:2].any() and np.load("out/shot-0001/share.npy").shape[1] < 30
    for size in (1, 2):
        teams = "--set", "run.workers=2", "--set", f"run.team_size={size}"
        found = gradient("field", *teams, model=model)
        assert found[0] == misfit
        assert_same_bits(found[1], wanted)
    last = gradient("field", "--shots", "3", out="array", model=model)[1]
    first = json.loads(Path("out/shot-0003/shot.json").read_text())["first_node"][0]
    share = np.load("out/shot-0003/share.npy")[0]
    assert_same_bits(last[first : first + len(share)], share)
    assert json.loads(Path("array/gradient.json").read_text())["shots"] == [3]
    found = gradient("field", "--shots", "1-2", out="array", model=model)
    assert found[0] == misfit
    assert_same_bits(found[1], wanted)


def test_a_killed_run_resumes_to_the_same_bits_and_a_damaged_share_is_made_again():
    record()
    sections = job(task="migrate", observed="field")
    coord(sections, out="whole")
    stall = {**os.environ, "ISOFD_INJECT": "i-am-testing:job=3,step=5,action=hang"}
    command = ["isofd-coord", "run.yaml", "--set", "run.batch=1"]
    with subprocess.Popen(command, env=stall, start_new_session=True) as process:
        try:
            second = Path("out/shot-0002/shot.json")
            wait_until(lambda: second.exists() and '"ok"' in second.read_text())
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert not Path("out/image.npy").exists()
    share = Path("out/shot-0002/share.npy")
    share.write_bytes(share.read_bytes()[:-4] + b"XXXX")
    said = coord(sections, "--resume", "--set", "imaging.memory=50")
    assert "keeping 1 of the 3" in said and "share.npy has changed" in said
    for name in ("image.npy", "illumination.npy"):
        assert_same_bits(np.load(f"out/{name}"), np.load(f"whole/{name}"))


def test_a_resume_names_what_has_changed_and_other_data_are_not_added_in():
    observed = record()
    gradient()
    sections = job(task="gradient", observed="field")
    for change in (
        "task=migrate",
        "imaging.misfit=correlation",
        "imaging.mute={velocity: 1500}",
        "imaging.snapshot_interval=1",
    ):
        said = coord(sections, "--resume", "--set", change, status=2)
        assert f"{change.partition('=')[0]} was" in said
    assert "finished already" in coord({**sections, "observed": "field/line.sgy"}, "--resume")
    np.save("field/shot-0002/traces.npy", 2 * observed[1])
    assert "observed was samples with checksum" in coord(sections, "--resume", status=2)
    assert "another job" in coord(sections, "--overwrite", "--shots", "1")
    assert json.loads(Path("out/gradient.json").read_text())["shots"] == [1, 3]
    coord(job(**SURVEY), "--overwrite")
    assert not list(Path("out").glob("[gi]*")) and not list(Path("out").glob("*/share.npy"))


def test_bad_observed_data_are_named_before_anything_is_written():
    observed = record()
    write_segy("moved.sgy", observed, fields={(1, 2): {81: 150}})
    write_segy("shallow.sgy", observed, fields={row: {41: 0} for row in np.ndindex(3, 8)})
    write_segy("far.sgy", observed, fields={(0, 1): {81: 900}})
    observed[2, 1, 6] = np.nan
    write_segy("nan.sgy", observed)
    Path("empty").mkdir()
    Path("table.csv").write_text("shot,sx,sz,gx,gz\n1,100,20,50,20\n")
    stack = {"file": "stack.npy", "stack": True}
    np.save("stack.npy", [SMOOTH, STEPPED])
    for name, sections, words in [
        ("nan.sgy", {}, ["sample 7 of trace 18 of nan.sgy is nan", "shot 3, at [62, 13]", "29"]),
        ("moved.sgy", SURVEY, ["trace 11 of moved.sgy", "[150, 13]", "observed.outside: dead"]),
        ("shallow.sgy", SURVEY, ["24 of the 24", "observed.receiver_depth: 13"]),
        ("far.sgy", {}, ["outside the grid", "trace 2", "observed.outside: dead"]),
        ("empty", {}, ["empty holds no finished shot"]),
        ("table.csv", {}, ["table.csv", "holds no recorded traces"]),
        ("field", {"receivers": RECEIVERS}, ["receivers is given, but no shots are"]),
        ("field", {"velocity": stack}, ["stack of models", "task: migrate"]),
    ]:
        said = coord(job(task="migrate", observed=name, **sections), status=2)
        assert all(word in said for word in words), said
        assert not Path("out").exists()
    gradient({"file": "moved.sgy", "outside": "dead"}, **SURVEY)
    gradient({"file": "shallow.sgy", "receiver_depth": 13}, **SURVEY)


def test_own_results_of_another_kind_are_warned_of():
    one = {"shots": SHOTS[:1]}
    record(traces={"components": ["vz"]}, out="vz", **one)
    record(traces={"subtract": {"velocity": 2000}}, out="less", **one)
    record(SMOOTH, task="born", imaging={"perturbation": STEPPED - SMOOTH}, out="born", **one)
    assert "particle velocity" in coord(job(task="migrate", observed="vz/line.sgy"), "--check")
    for name in ("less", "less/line.sgy", "born", "born/line.sgy"):
        assert "scattered waves alone" in coord(job(task="gradient", observed=name), "--check")
        assert "warning" not in coord(job(task="migrate", observed=name), "--check")
    warning = pytest.warns(isofd.IsofdWarning, match="scattered waves alone")
    with isofd.Solver(**job(task="migrate", observed="less")) as solver, warning:
        solver.gradient()


def test_neither_the_observed_data_nor_a_users_file_is_replaced():
    observed = record()
    for name in ("field", "field/line.sgy", "field/shot-0002"):
        said = coord(job(task="migrate", observed=name), "--overwrite", out="field", status=2)
        assert "would replace the results in field" in said
    assert_same_bits(traces_in("field"), observed)
    Path("out").mkdir()
    np.save("out/image.npy", SMOOTH)
    said = coord(job(task="migrate", observed="field"), "--overwrite", status=2)
    assert "image.npy would be replaced, but isofd did not write it" in said


def test_an_image_whose_shares_are_gone_is_replaced_only_with_overwrite():
    record()
    sections = job(task="migrate", observed="field")
    coord(sections)
    image = np.load("out/image.npy")
    shutil.rmtree("out/shot-0002")
    assert "shot 2, whose share is gone" in coord(sections, "--resume", "--shots", "3", status=2)
    coord(sections, "--resume")
    for folder in Path("out").glob("shot-*"):
        shutil.rmtree(folder)
    for other, *flags in [(sections, "--shots", "3"), (sections, "--resume"), (job(**SURVEY),)]:
        assert "add --overwrite" in coord(other, *flags, status=2)
    assert_same_bits(np.load("out/image.npy"), image)
    assert "holds 1 shot of the 3" in coord(sections, "--overwrite", "--shots", "3")


def test_a_dead_shot_is_named_and_leaves_the_image_as_it_is():
    observed = record()
    coord(job(task="migrate", observed="field"), "--shots", "1,3", out="two")
    np.save("field/shot-0002/traces.npy", 0 * observed[1])
    for task, flags in [("gradient", []), ("migrate", ["--overwrite"]), ("migrate", ["--resume"])]:
        said = coord(job(task=task, observed="field"), *flags)
        assert "nothing is added by 1 shot, first by shot 2" in said
    for name in ("image.npy", "illumination.npy"):
        assert_same_bits(np.load(f"out/{name}"), np.load(f"two/{name}"))


def test_an_image_of_zeros_and_a_missing_shot_are_warned_of_in_the_report():
    record()
    shutil.rmtree("field/shot-0002")
    mute = {"mute": {"velocity": 1500, "delay": 9}}
    coord(job(task="migrate", observed="field", imaging=mute, **SURVEY))
    warnings = "\n".join(isofd_view.open_run("out").report["warnings"])
    assert "the image is all zero" in warnings and "imaging.mute" in warnings
    assert "no trace for 1 shot of the run, first for shot 2" in warnings


@pytest.mark.parametrize("origin", [[451000.5, -12.5], [451000.5, 6782000, 100]])
def test_an_image_in_segy_opens_in_segyio_and_comes_back_as_a_volume(origin, drawn, view):
    shape = [14, 9, 12] if len(origin) == 3 else [14, 12]
    grid = {"shape": shape, "spacing": 12.5, "origin": origin}
    small = job(2000, grid=grid, time={"duration": 0.2}, boundary={"width": 5})
    small.update(shots=[[at + 50 for at in origin]], receivers=[[at + 25 for at in origin]])
    coord({**small, "task": "born", "imaging": {"perturbation": 50}}, out="born")
    images = {"images": {"formats": ["segy"]}}
    coord({**small, "task": "gradient", "observed": "born", "output": images})
    wanted = np.load("out/gradient.npy")
    assert_same_bits(segyio.tools.cube("out/gradient.sgy").reshape(shape), wanted)
    inspect = ["isofd-coord", "--inspect", "out/illumination.sgy"]
    seen = json.loads(subprocess.run(inspect, capture_output=True, check=True).stdout)
    assert (seen["shape"], seen["origin"], set(seen["spacing"])) == (shape, origin, {12.5})
    for name in ("npy", "sgy"):
        born = {"task": "born", "imaging": {"perturbation": {"file": f"out/gradient.{name}"}}}
        coord({**small, **born}, "--set", "source.wavelet.amplitude=1e12", out=name)
    assert_same_bits(traces_in("sgy"), traces_in("npy"))

    plane = wanted if len(shape) == 2 else wanted[:, 4]
    picture = drawn("plot", "out").panels[0].images[0]
    low, high = picture.get_clim()
    assert low == -high and 0 < high < np.abs(plane).max()
    assert np.allclose(picture.get_array().T, plane.clip(3 * low, 3 * high), atol=0)
    assert view("diff", "out/gradient.sgy", "out/gradient.npy", "--tolerance", 0).status == 0
    coarse = ["--set", "grid.spacing=70", "--overwrite"]
    said = coord(
        {**small, "task": "gradient", "observed": "born", "output": images}, *coarse, status=2
    )
    assert "SEG-Y cannot hold a depth step of 70 m" in said


def test_a_turned_grid_keeps_its_frame_in_a_results_folder_and_in_an_images_segy():
    axes = np.array([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]])
    corner = np.array([5000, 7000, 0])
    segyio.tools.from_array3D("vp.sgy", np.full((10, 9, 8), 2000, np.float32), dt=10000)
    with segyio.open("vp.sgy", "r+") as file:
        for trace, (x, y) in enumerate(np.ndindex(10, 9)):
            east, north, _ = corner + 10 * np.array([x, y, 0]) @ axes
            file.header[trace] = {181: round(east), 185: round(north)}
    small = job({"file": "vp.sgy"}, grid=None, time={"duration": 0.15}, boundary={"width": 5})
    points = corner + np.array([[[40, 30, 20]], [[20, 60, 10]]]) @ axes
    coord({**small, "shots": points[0], "receivers": points[1]}, out="field")
    coord({**small, "task": "gradient", "observed": "field"}, "--set=output.images.formats=segy")
    assert isofd_view.open_run("out").misfit == 0
    with segyio.open("vp.sgy") as model, segyio.open("out/illumination.sgy") as image:
        for byte in (181, 185):
            assert np.array_equal(image.attributes(byte)[:], model.attributes(byte)[:])


def test_the_viewer_describes_draws_and_compares_a_folder_of_images(view, drawn):
    record()
    misfit, _ = gradient()
    gradient("field", "--shots", "1", out="one")
    assert f"{misfit:.9g}" in view("info", "out").out
    assert "summed over 1 of 3 shots" in view("info", "one").out
    assert "Illumination" in drawn("plot", "out", "--image", "illumination").panels[0].get_title(
        "left"
    )
    assert view("plot", "out", "--image", "image").refused("holds no image", "gradient")
    assert view("plot", "out", "--gather").refused("--gather does not apply to the gradient")
    assert view("plot", "field", "--image", "image").refused("task: migrate")
    assert view("diff", "out", "out", "--tolerance", 0).status == 0
    outcome = view("diff", "one", "out", "-o", "diff.png")
    assert outcome.status == 1 and "sums over other shots" in outcome.out
    assert view("report", "out").status == 0
    assert Path("report.html").read_text().count("<img") == 2
    run = isofd_view.open_run("out")
    assert run.illumination.dims == ("x", "z") and run.illumination.sel(x=200, z=20) > 0
    assert isofd_view.open_run("field").misfit is None
