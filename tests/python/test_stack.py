"""A stack of models in a run file."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from isofd_view import ViewError, open_run

pytestmark = pytest.mark.usefixtures("build")

RUN_FILE = """
grid: {spacing: 10}
model: {velocity: {file: models.npy}, max_velocity: 3000}
time: {duration: 0.2}
boundary: {width: 8}
source: {wavelet: {frequency: 15}}
shots: [[55, 20], [150, 23]]
receivers: {line: {from: [5, 12], to: [225, 12], count: 5}}
"""


def run(*arguments, status=0, inject=""):
    backend = os.environ.get("ISOFD_TEST_BACKEND", "cpu")
    command = ["isofd-coord", "run.yaml", "--set", f"run.backend={backend}", *arguments]
    environment = {**os.environ, "ISOFD_INJECT": inject and f"i-am-testing:{inject}"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == status, done.stderr
    return done.stderr


@pytest.fixture
def models():
    """[model, x, z], saved as OpenFWI saves them."""
    values = np.random.default_rng(1).uniform(1800, 2900, (3, 24, 16)).astype("f4")
    np.save("models.npy", np.ascontiguousarray(values.transpose(0, 2, 1)[:, None]))
    Path("run.yaml").write_text(RUN_FILE)
    return values


def test_each_model_gives_the_bits_of_its_own_run_in_one_file(models):
    assert "a stack of 3 models" in run()
    traces = open_run("out").stack()
    assert traces.dims == ("model", "shot", "receiver", "time")
    assert len(list(Path("out").rglob("*"))) == 6
    assert json.loads(Path("out/report.json").read_text())["cells_updated"] > 0
    for index in (0, 2):
        np.save("one.npy", models[index])
        run("--overwrite", "--set", "model.velocity.file=one.npy", "--set", "output.directory=one")
        for shot in (1, 2):
            wanted = np.load(f"one/shot-000{shot}/traces.npy")
            assert wanted.any()
            assert np.array_equal(traces.sel(model=index, shot=shot), wanted)


def test_a_3d_array_is_a_stack_only_when_the_run_file_says_so(models):
    run()
    wanted = np.load("out/traces.npy")
    np.save("models.npy", models)
    assert "stack: true" in run("--check", status=2)
    run("--overwrite", "--set", "model.velocity.stack=true", "--set", "run.batch=1")
    assert np.array_equal(np.load("out/traces.npy"), wanted)


@pytest.mark.usefixtures("models")
def test_a_resume_runs_only_the_gathers_that_are_missing_or_changed():
    run("--set", "output.directory=whole")
    said = run("--set", "run.workers=1", status=3, inject="job=4,step=10,action=kill")
    assert "shot 2 of the model at index 1" in said
    fault = json.loads(Path("out/report.json").read_text())["fault"]
    assert (fault["shot"], fault["model"]) == (2, 1)
    with pytest.raises(ViewError, match="--resume"):
        open_run("out").stack()
    assert "--resume" in run(status=2)
    assert "shots was 2 shots" in run("--resume", "--shots", "1", status=2)
    np.load("out/partial-traces.npy", mmap_mode="r+")[0, 1, 2, 3] += 1
    assert "keeping 2 of the stack's 6" in run("--resume")
    assert np.array_equal(np.load("out/traces.npy"), np.load("whole/traces.npy"))


def test_a_bad_model_is_named_by_its_index(models):
    models[2, 5, 7] = np.nan
    np.save("models.npy", models)
    said = run("--set", "model.velocity.stack=true", status=2)
    assert "index 2" in said
    assert "x 5, z 7" in said
    models[2, 5, 7] = 3100
    np.save("models.npy", models)
    assert "index 2" in run("--set", "model.velocity.stack=true", status=2)


@pytest.mark.usefixtures("models")
def test_a_users_file_and_what_a_stack_cannot_write_are_refused():
    Path("out").mkdir()
    Path("out/traces.npy").write_text("mine")
    assert "isofd did not write it" in run("--overwrite", status=2)
    assert Path("out/traces.npy").read_text() == "mine"
    assert "output.slices" in run("--set", "output.slices={name: a, every: 0.1}", status=2)
    for key, value in {
        "output.traces.merge": "line.sgy",
        "output.traces.components": "[p, vz]",
        "output.traces.subtract": "{velocity: 1500}",
        "reciprocity": "true",
    }.items():
        assert f"{key} does not work with a stack" in run("--set", f"{key}={value}", status=2)
