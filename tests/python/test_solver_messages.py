"""What a user of the package isofd is told: refusals, warnings and progress."""

import io
import json
import logging
import re
import socket
import subprocess
import sys
from pathlib import Path

import isofd
import numpy as np
import pytest
from solving import assert_same_bits, by_command_line, job, velocity, write_run_file

pytestmark = [pytest.mark.usefixtures("build"), pytest.mark.filterwarnings("error")]
V = velocity()
HOLED = V.copy()
HOLED[3, 4] = np.nan


@pytest.fixture(scope="module")
def solver():
    with isofd.Solver(**job()) as solver:
        yield solver


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"gird": {"spacing": 10}}, ["^unknown key 'gird'", "did you mean grid"]),
        ({"time": {"duration": -1}}, ["^time.duration is '-1'", "above 0"]),
        ({"time": {"duration": {1}}}, ["time.duration is of type set"]),
        ({"grid": {"spacing.x": 10}}, ["unknown key 'spacing.x'"]),
        ({"model": {"velocity": V / 1000}}, ["looks like km/s", '{"file": array']),
        ({"model": {"velocity": V, "max_velocity": 2000}}, ["2899 m/s", "2899 or more"]),
        (
            {"model": {"velocity": [V, 2 * V], "max_velocity": 3000}},
            ["z 11 of the model at index 1"],
        ),
        ({"shots": [[1e4, 3]]}, [r"\[10000, 3\] is outside the grid"]),
        ({"shots": np.ones((5, 3))}, [r"\(5, 3\)", r"\(n, 2\)"]),
        ({"receivers": np.ones((2, 4, 2))}, [r"\(2, 4, 2\)", "3 shots"]),
        ({"source": {"wavelet": {"samples": [0, 1, 0]}}}, ["not their interval"]),
        ({"source": {"wavelet": {"frequency": 15}, "position": [1, 1]}}, ["both given"]),
    ],
)
def test_a_bad_keyword_is_refused_in_python_s_terms(changes, words):
    with pytest.raises(isofd.InputError) as raised:
        isofd.Solver(**job(**changes))
    assert all(re.search(word, str(raised.value)) for word in words), raised.value
    assert "--set" not in str(raised.value) and isinstance(raised.value, ValueError)


def test_a_fault_in_a_run_file_has_its_line():
    Path("run.yaml").write_text("grid:\n  spacng: 10\n")
    with pytest.raises(isofd.InputError, match=r"^run\.yaml:2:3: unknown key"):
        isofd.Solver("run.yaml")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"v": HOLED}, "v is NaN at node x 3, z 4"),
        ({"v": [V, HOLED]}, r"v\[1\] is NaN"),
        ({"v": V.astype(float) * 1e300}, "is inf"),
        ({"v": 2 * V}, "reaches 5798 m/s .* but model.max_velocity is 3000"),
        ({"v": V.T}, r"(?s)shape \(30, 60\), but the grid's is \(60, 30\).*v\.T"),
        ({"v": V[None, None].swapaxes(2, 3)}, r"v\[:, 0\]\.swapaxes"),
        ({"v": V[None][:0]}, "v is empty"),
        ({"v": V + 0j}, "complex64"),
        ({"v": np.ma.masked_greater(V, 2000)}, "masked values"),
        ({"v": np.broadcast_to(V, (10**9, *V.shape))}, "fewer models or shots"),
        ({"shots": [3]}, "index 3"),
        ({"shots": [-1]}, "index -1"),
        ({"shots": [0.5]}, "not a list of indices"),
        ({"shots": []}, "no shot"),
    ],
)
def test_a_bad_call_is_refused_and_the_solver_works_on(solver, arguments, message):
    before = solver.forward(shots=[0])
    with pytest.raises(isofd.InputError, match=message):
        solver.forward(**arguments)
    assert_same_bits(solver.forward(shots=[0]), before)


def test_without_max_velocity_the_first_model_is_the_limit():
    with (
        isofd.Solver(**job(model={"velocity": V})) as solver,
        pytest.raises(isofd.InputError, match=r"(?s)only 2899 m/s.*model\.max_velocity of 2900"),
    ):
        solver.forward(V + 1)


def test_the_plan_s_warnings_point_at_the_caller():
    with pytest.warns(isofd.IsofdWarning, match="too coarse") as caught:
        isofd.Solver(**job(source={"wavelet": {"frequency": 60}})).close()
    assert [warning.filename for warning in caught] == [__file__]


def test_a_warning_that_is_an_error_ends_the_call_and_leaves_the_solver_whole():
    with isofd.Solver(**job()) as solver:
        wanted = solver.forward()
        with pytest.raises(isofd.IsofdWarning, match="too coarse"):
            solver.forward(V / 4)
        assert_same_bits(solver.forward(), wanted)
        solver.forward(V / 4, shots=[0])


@pytest.mark.parametrize(("place", "progress"), [("tty", True), ("jupyter", True), ("tty", False)])
def test_a_long_call_shows_a_bar(monkeypatch, place, progress):
    screen = io.StringIO()
    screen.isatty = lambda: place == "tty"
    monkeypatch.setattr(sys, "stderr", screen)
    if place == "jupyter":
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    monkeypatch.setattr(isofd._progress, "WATCHED", (0, 0))
    monkeypatch.setenv("ISOFD_INJECT", "i-am-testing:step=100,action=slow,seconds=0.15")
    with isofd.Solver(**job(), progress=progress) as solver:
        solver.forward()
    assert ("/3 shots" in screen.getvalue()) == progress


def test_run_writes_what_the_command_line_does_and_keeps_what_is_there(caplog):
    wanted = by_command_line(job())
    output = {"directory": Path("résultats")}
    with caplog.at_level(logging.INFO, "isofd"):
        assert isofd.run("run.yaml", output=output, only=[3]).shots == [3]
    assert "60 x 30 nodes" in caplog.text
    with pytest.raises(isofd.InputError, match="resume=True"):
        isofd.run(**job(output=output))
    results = isofd.run(**job(output=output), resume=True)
    assert results.status == "ok"
    assert_same_bits([results.gather(shot) for shot in results.shots], wanted)


def test_a_folder_that_cannot_be_written_is_an_os_error():
    with pytest.raises(OSError, match=r"run\.yaml/out"):
        isofd.run(write_run_file(job()), output={"directory": "run.yaml/out"})


def test_the_coordinator_answers_a_bad_request_and_ends_with_its_socket():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = subprocess.Popen(["isofd-coord", "--serve"], stdin=theirs.fileno())
    array = {"name": "v", "buffer": 0, "offset": 0, "dtype": "float32", "shape": [1]}
    with ours:
        for changes, message in [
            ({"version": 2}, "its version is 2"),
            ({"type": "sing"}, "sing is unknown"),
            ({"arrays": [array]}, "does not lie in a buffer"),
            ({}, "no solver yet"),
        ]:
            ours.send(json.dumps({"version": 1, "id": 7, "type": "forward", **changes}).encode())
            reply = json.loads(ours.recv(4096))
            assert reply["id"] == 7 and message in reply["error"]["message"]
    assert process.wait(30) == 0


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual_s_examples_work_as_written(repository, page, capsys):
    text = (repository / page).read_text(encoding="utf-8")
    code = "".join(re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    exec(code, {})
    promised = re.findall(r"^ *print\(.*\) +# (.*)", code, re.MULTILINE)
    assert promised and capsys.readouterr().out.splitlines() == promised
