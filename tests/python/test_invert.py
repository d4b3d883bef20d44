"""isofd-invert."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import isofd
import numpy as np
import pytest
from imaging_jobs import BACKEND, dot, inside, relative_error
from solving import assert_same_bits, wait_until

pytest.importorskip("scipy")
pytestmark = pytest.mark.usefixtures("build")

X, Z = 20.0 * np.mgrid[:30, :22]
START = np.full(X.shape, 2000, np.float32)
TRUE = (START + 150 * np.exp(-((X - 290) ** 2 + (Z - 230) ** 2) / 70**2)).astype(np.float32)
BASE = {
    "grid": {"spacing": 20},
    "boundary": {"width": 8},
    "source": {"wavelet": {"frequency": 8}},
    "run": {"backend": BACKEND, "threads": 1},
}
SURVEY = {
    "time": {"duration": 0.6},
    "shots": [[80, 40], [500, 40]],
    "receivers": [[x, z] for x in range(20, 561, 60) for z in (40, 380)],
}
STAGES = [{"max_frequency": 8, "iterations": 2, "smoothing": 30}, {"iterations": 3}]


def model_data(folder, **changes):
    sections = {**BASE, **SURVEY, "model": {"velocity": TRUE, "max_velocity": 2400}, **changes}
    isofd.run(**sections, output={"directory": str(folder)})
    return str(folder)


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    return model_data(tmp_path_factory.mktemp("field"))


@pytest.fixture(autouse=True)
def _run_file(field, _work_in_a_scratch_folder):
    np.save("start.npy", START)
    inversion = {"stages": STAGES, "bounds": [1900, 2400], "fixed_above": 100}
    sections = {"model": {"velocity": {"file": "start.npy"}}, "observed": {"file": field}}
    Path("run.yaml").write_text(json.dumps({**BASE, **sections, "inversion": inversion}))


@pytest.fixture
def invert(capsys, monkeypatch):
    """Runs it in this process, and as if there were no Matplotlib, since drawing is slow."""
    from isofd._invert import cli, run

    monkeypatch.setattr(run, "find_spec", lambda _: None)

    def call(*flags, status=0, **keys):
        changes = [f"--set={k.replace('__', '.')}={json.dumps(v)}" for k, v in keys.items()]
        found = cli.main(["run.yaml", *flags, *changes])
        said = "".join(capsys.readouterr())
        assert found == status, said
        return said

    return call


def state(folder="out"):
    return json.loads(Path(folder, "inversion.json").read_text())


def contents(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*.*") if path.name != ".lock"}


def test_fwi_nears_the_true_model_and_keeps_each_iteration(invert, view):
    said = invert(output__images={"formats": ["npy", "segy"]})
    assert "stage 2/2 (unfiltered), iteration 3/3" in said and "no report is drawn" in said
    v = np.load("out/velocity.npy")
    assert np.linalg.norm(v - TRUE) < 0.75 * np.linalg.norm(START - TRUE)
    assert (v[:, :5] == 2000).all() and (v[1:-1, 5] != 2000).all()
    models = sorted(Path("out/iterations").iterdir())
    assert len(models) == 6
    assert_same_bits([np.load(models[0]), np.load(models[-1])], [START, v])
    for stage in state()["stages"]:
        assert (np.diff(stage["misfits"]) < 0).all()
    with isofd.Solver(
        "run.yaml", model={"velocity": Path("out/velocity.sgy"), "max_velocity": 2400}
    ) as s:
        assert_same_bits(s.velocity, v)
        report = json.loads(Path("out/report.json").read_text())
        assert report["misfit"] == pytest.approx(s.gradient()[0], rel=1e-2, abs=0)
    assert report["status"] == "ok" and "5 iterations" in view("info", "out").out
    assert view("report", "out").status == 0
    assert Path("report.html").read_text().count("<img") == 2


def test_bounds_and_a_mask_hold(invert):
    np.save("mask.npy", X < 300)
    invert(inversion={"bounds": [1995, 2020], "mask": {"file": "mask.npy"}, "iterations": 2})
    v = np.load("out/velocity.npy")
    assert v.min() == 1995 and v.max() == 2020 and (v[X >= 300] == 2000).all()


def test_without_bounds_the_model_may_get_faster_than_its_start(invert):
    assert "bounds 1500 to 2500 m/s" in invert(inversion={"iterations": 1})
    assert np.load("out/velocity.npy").max() > 2000


def test_a_filtered_wavelet_gives_the_filtered_data(invert):
    np.save("start.npy", TRUE)
    invert(inversion__stages=[{"max_frequency": 10, "iterations": 1}])
    np.save("start.npy", START)
    invert(inversion__stages=[{"max_frequency": 10, "iterations": 1}], output__directory="other")
    assert state()["stages"][0]["misfits"][0] < 1e-4 * state("other")["stages"][0]["misfits"][0]


@pytest.fixture
def objective_of():
    """A stage's misfit and gradient as a function of the model, with these keys changed."""
    from isofd._invert import problem, settings

    with ExitStack() as solvers:

        def make(max_frequency, *keys):
            given = settings.read_settings("run.yaml", keys)
            solver, bounds = settings.open_solver("run.yaml", keys, given)
            inverse = problem.InverseProblem(solvers.enter_context(solver), given, bounds)
            return inverse.objective(settings.Stage(max_frequency, 1, 0), solver.wavelet)

        yield make


@pytest.mark.filterwarnings("ignore::isofd.IsofdWarning")
@pytest.mark.parametrize("misfit", ["l2", "correlation"])
@pytest.mark.parametrize("cut", ["late start", "mute"])
def test_a_stage_cuts_and_filters_the_modelled_traces_as_the_data(objective_of, cut, misfit):
    keys = [f"imaging.misfit={misfit}", "observed.file=cut", "source.wavelet.delay=0.2"]
    model_data("cut", source={"wavelet": {"frequency": 8, "delay": 0.2}})
    for path in Path("cut").glob("*/traces.npy"):
        traces, sidecar = np.load(path), json.loads(path.with_suffix(".json").read_text())
        if cut == "mute":
            traces[:, :55] = 0
        else:
            traces = traces[:, 55:]
            sidecar.update(time_zero=55 * sidecar["interval"], samples=traces.shape[1])
        np.save(path, traces)
        path.with_suffix(".json").write_text(json.dumps(sidecar))
    keys += ["imaging.mute={velocity: 1e5, delay: 0.22}"] * (cut == "mute")
    objective = objective_of(5, *keys)
    value, gradient = objective(START)
    assert abs(objective(TRUE)[0]) < 1e-3 * value
    step = inside(TRUE - START) / 20
    slope = (objective(START + step)[0] - objective(START - step)[0]) / 2
    assert dot(gradient, step) == pytest.approx(slope, rel=5e-3, abs=0)


@pytest.mark.parametrize("misfit", ["l2", "correlation"])
def test_that_misfit_is_the_workers_where_nothing_is_filtered(misfit):
    from isofd._invert import data, objectives

    imaging = {"misfit": misfit, "mute": {"velocity": 2000, "delay": 0.1}}
    with isofd.Solver("run.yaml", task="gradient", imaging=imaging) as solver:
        how = objectives.Comparison(correlates=misfit == "correlation")
        ours = objectives.compared_misfit(solver, data.Recordings(solver), solver.wavelet, how)
        found, wanted = ours(START), solver.gradient(wavelet=solver.wavelet)
    assert found[0] == pytest.approx(wanted[0], rel=1e-4, abs=0)
    assert relative_error(found[1], wanted[1]) < 1e-3


@pytest.mark.parametrize("is_born", [False, True])
def test_lsrtm_finds_the_change_of_velocity(invert, is_born):
    keys = {"inversion": {"method": "lsrtm", "iterations": 5, "fixed_above": 100}}
    if is_born:
        born = {"model": {"velocity": START}, "imaging": {"perturbation": TRUE - START}}
        keys["observed__file"] = model_data("born", task="born", **born)
        keys["imaging__mute"] = {"velocity": 2000, "delay": 0.1}
    assert ("scattered waves alone" if is_born else "are subtracted") in invert(**keys)
    assert relative_error(np.load("out/image.npy"), TRUE - START) < 0.75
    assert not Path("out/velocity.npy").exists()
    if is_born:
        before, keys["inversion"]["estimate_wavelet"] = contents(), True
        assert "needs the model's own arrivals" in invert("--overwrite", status=2, **keys)
        assert contents() == before
        plain = {"observed__file": "born", "output__directory": "other"}
        assert "with whole traces" in invert("--check", **plain)
        assert "with whole traces" not in invert("--check", **plain, inversion__method="lsrtm")


@pytest.mark.parametrize("amplitude", [1e3, 1e-3, -1])
def test_lsrtm_names_data_in_other_units_and_fits_them_with_an_estimated_wavelet(invert, amplitude):
    source = {"wavelet": {"frequency": 8, "amplitude": amplitude}}
    keys = {"inversion": {"method": "lsrtm", "iterations": 1}}
    keys["observed__file"] = model_data("other", source=source)
    said = invert(**keys)
    assert "are not subtracted" in said and ("times as strong" in said) == (amplitude > 0)
    said = invert("--overwrite", **keys, inversion__estimate_wavelet=True)
    assert "which are subtracted" in said and "times as strong" not in said


def test_the_wavelet_is_estimated_from_records_that_start_at_its_peak(invert):
    isofd.run(
        **BASE,
        **SURVEY,
        model={"velocity": START, "max_velocity": 2400},
        output={"directory": "late", "traces": {"time_zero": "peak"}},
    )
    guess = {"frequency": 9, "delay": 0.25}
    inversion = {"estimate_wavelet": True, "iterations": 1, "bounds": [1900, 2400]}
    invert(observed__file="late", source__wavelet=guess, inversion=inversion)
    with isofd.Solver("run.yaml", task="gradient", observed={"file": "late"}) as solver:
        assert relative_error(np.load("out/wavelet.npy"), solver.wavelet) < 0.05


def test_the_wavelet_is_estimated(invert):
    source = {"wavelet": {"frequency": 7, "delay": 0.23, "amplitude": -30}}
    keys = {"observed__file": model_data("loud", source=source), "inversion__stages": STAGES[:1]}
    np.save("start.npy", TRUE)
    assert "times as strong as the modelled" in invert(**keys)
    invert("--overwrite", inversion__estimate_wavelet=True, **keys)
    with isofd.Solver("run.yaml", source=source) as solver:
        assert relative_error(np.load("out/wavelet.npy"), solver.wavelet) < 0.05


def test_groups_of_shots_that_are_read_again_give_the_same_model(invert, monkeypatch):
    from isofd._invert import data

    invert(inversion__stages=STAGES[:1], output__directory="whole")
    monkeypatch.setattr(data, "GROUP_BYTES", 1)
    monkeypatch.setattr(data, "available_bytes", lambda: 0)
    assert "read at each gradient" in invert(inversion__stages=STAGES[:1])
    changes = [np.load(f"{name}/velocity.npy") - START for name in ("out", "whole")]
    assert relative_error(*changes) < 1e-4


def test_a_dead_shot_is_named_and_changes_nothing_and_all_dead_is_refused(invert, field):
    one = {"inversion__stages": [{"iterations": 1}], "observed__file": "dead"}
    shutil.copytree(field, "dead")
    silence = 0 * np.load("dead/shot-0001/traces.npy")
    np.save("dead/shot-0001/traces.npy", silence)
    assert "nothing is added by 1 shot, first by shot 1" in invert(**one)
    shutil.rmtree("dead/shot-0001")
    invert(**one, output__directory="other")
    assert_same_bits(np.load("out/velocity.npy"), np.load("other/velocity.npy"))
    np.save("dead/shot-0002/traces.npy", silence)
    assert "every observed trace is dead" in invert("--overwrite", status=2, **one)


def stop_after(monkeypatch, iteration):
    from isofd._invert import stages

    def say(text):
        if len(state()["checksums"]) > iteration:
            monkeypatch.setattr(stages, "say", print)
            os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr(stages, "say", say)


def test_a_stopped_or_killed_run_resumes_to_the_same_bits(invert, monkeypatch, view):
    invert(output__directory="whole")
    stop_after(monkeypatch, 1)
    assert "add --resume" in invert("--resume", status=143)
    assert state()["status"] == "interrupted"

    with subprocess.Popen(["isofd-invert", "run.yaml", "--resume"]) as process:
        wait_until(lambda: len(state()["checksums"]) > 3)
        process.send_signal(signal.SIGSTOP)
        said = invert("--resume", status=2)
        process.kill()
    assert "locked by another run" in said and "killed" in view("info", "out").out

    assert view("plot", "out", "--dpi", 20).status == 0
    invert("--resume")
    assert_same_bits(np.load("out/velocity.npy"), np.load("whole/velocity.npy"))
    assert state()["stages"] == state("whole")["stages"]
    assert state()["gradients"] <= state("whole")["gradients"]


def test_where_a_stage_does_not_repeat_it_goes_on_from_its_last_model(invert, monkeypatch):
    from isofd._invert import problem

    stop_after(monkeypatch, 1)
    invert(inversion__stages=STAGES[:1], status=143)
    first = Path("out/iterations/velocity-0001.npy").read_bytes()
    monkeypatch.setattr(problem, "FIRST_STEP", 0.021)
    assert "starts anew" in invert("--resume", inversion__stages=STAGES[:1])
    assert Path("out/iterations/velocity-0001.npy").read_bytes() == first
    assert np.diff(state()["stages"][0]["misfits"]).max() < 0 and len(state()["checksums"]) == 3


def test_earlier_results_and_other_files_are_never_lost(invert, field):
    one = {"inversion__stages": [{"iterations": 1}]}
    invert(**one)
    before = contents()
    assert "add --resume" in invert(status=2, **one)
    said = invert("--resume", status=2, inversion__stages=[{"iterations": 2}])
    assert "inversion.stages[0].iterations was 1, and is 2" in said and "add a stage" in said
    assert "fixed_above" in invert("--resume", status=2, inversion__fixed_above=60, **one)
    own = {"model__velocity": {"file": "out/velocity.npy"}}
    assert "is an input" in invert("--overwrite", status=2, **own)
    assert "results of isofd-coord" in invert("--overwrite", status=2, output__directory=field)
    assert "did not write it" in invert("--overwrite", status=2, output__directory=mine())
    assert "stage 1 " in invert("--check", "--overwrite")
    with pytest.raises(isofd.InputError, match="results of isofd-invert"):
        isofd.run("run.yaml", task="forward", overwrite=True)
    assert contents() == before

    invert("--resume", inversion__stages=[{"iterations": 1}] * 2)
    assert len(state()["checksums"]) == 3
    Path("out/velocity.sgy").write_text("mine")
    invert("--overwrite", inversion__method="lsrtm", **one)
    assert {path.name for path in contents()} == {
        *("velocity.sgy", "inversion.json", "report.json", "image.npy", "image.json"),
        *("image-0000.npy", "image-0001.npy"),
    }
    Path("out/inversion.json").write_text(json.dumps({**state(), "format": 2}))
    assert "has format 2" in invert("--resume", status=2)


def mine():
    Path("mine").mkdir()
    shutil.copy("start.npy", "mine/velocity.npy")
    return "mine"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"observed": None, **SURVEY}, "no observed to invert"),
        ({"inversion__bounds": [2400, 1900]}, "not two rising velocities"),
        ({"inversion__bounds": [2100, 2400]}, "the velocity is 2000 m/s at node [1, 5]"),
        ({"inversion__bounds": [1.4, 4.8]}, "the upper of inversion.bounds is 4.8"),
        ({"model__max_velocity": 2200}, "remove model.max_velocity"),
        ({"time__dt": 0.005}, "the upper of inversion.bounds is 2400"),
        ({"inversion__stages": [{"max_frequency": 200}]}, "the traces hold 1.67 to 125 Hz"),
        ({"inversion__fixed_above": 1000}, "no node is left free"),
        ({"inversion__mask": {"file": "start.npy"}}, "inversion.mask is 2000 at node [0, 0]"),
        ({"inversion__method": "lsrtm", "imaging__misfit": "correlation"}, "least squares"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(invert, keys, words):
    assert words in invert(status=2, **keys)
    assert not Path("out").exists()


def test_a_picked_spacing_suits_the_lower_bound(invert):
    keys = {"grid": {"accuracy": 0.01}, "model__velocity__spacing": 20}

    def grid(lower, **more):
        said = invert("--check", inversion__bounds=[lower, 2400], **keys, **more)
        return next(line for line in said.splitlines() if line.startswith("  grid "))

    assert grid(1000) == grid(1900, model__min_velocity=1000) != grid(1900)


def test_mpi_ranks_are_refused_by_the_first(invert, monkeypatch):
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "2")
    monkeypatch.setenv("OMPI_COMM_WORLD_RANK", "0")
    assert "does not share shots among MPI ranks" in invert(status=2)
    monkeypatch.setenv("OMPI_COMM_WORLD_RANK", "1")
    assert not invert() and not Path("out").exists()


def test_a_folder_that_cannot_be_written_is_status_5(invert):
    assert "cannot write" in invert(status=5, output__directory="start.npy/out")


@pytest.mark.filterwarnings("error")
def test_the_example_runs_without_a_warning(invert, repository):
    examples = repository / "config/examples"
    shutil.copy(examples / "inversion.yaml", "run.yaml")
    shutil.copy(examples / "inversion-data.yaml", "data.yaml")
    run = {"backend": BACKEND, "threads": 1}
    isofd.run("data.yaml", shots=[[1200, 40]], run=run)
    assert "warning" not in invert("--check", run=run)
    assert "warning" not in invert(inversion__stages=[{"iterations": 1}], run=run)
    assert (
        np.abs(np.load("out/velocity.npy") - np.load("out/iterations/velocity-0000.npy")).max() > 1
    )
