"""A wrong file or option gets one line, and never a traceback."""

import json
import os
from pathlib import Path

import made_up
import numpy as np
import pytest

SLICE = "out/shot-0001/slice-xz.npy"


@pytest.mark.parametrize("command", ["info", "plot", "movie", "report", "diff out"])
@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("gone", lambda path: None, "does not exist"),
        ("empty", Path.mkdir, "holds no results"),
        ("notes.txt", Path.touch, "is not a result"),
        ("empty.npy", Path.touch, "not an npy file"),
        ("text.npy", lambda path: path.write_text("1 2 3\n" * 50), "not an npy file"),
        ("header.npy", lambda p: p.write_bytes(b"\x93NUMPY\1\0\4\0{'a("), "header is damaged"),
        ("pipe.npy", os.mkfifo, "not a plain file"),
        ("line.npy", lambda path: np.save(path, np.zeros(5)), "shape [5]"),
        ("pickle.npy", lambda path: np.save(path, np.array([[{}]])), "not real numbers"),
        ("short.sgy", Path.touch, "not a SEG-Y gather"),
        ("other.json", lambda path: path.write_text("{}"), "not the JSON file of a slice"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(out, view, command, name, make, words):
    make(Path(name))
    assert view(*command.split(), name).refused(name, words)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "required"),
        ("draw out", "invalid choice"),
        ("plot out --shot 2", "it has 1"),
        ("plot out --slice ../x", "it has xz"),
        ("plot out --time 5", "from 0 to 0.08 s"),
        ("plot out --time nan", "not a number"),
        ("plot out --step 21", "0, 20, 40"),
        ("plot out --frame 5", "5 frames"),
        ("plot out --trace 12", "11 traces"),
        ("plot out --receivers 5-2", "3-10"),
        ("plot out --gather --time 0", "--time does not apply to traces"),
        ("plot out --density", "--density does not apply"),
        (f"plot {SLICE} --wiggles", "--wiggles does not apply to a slice"),
        ("plot out --cmap seismik", "try seismic"),
        (f"plot out -o {SLICE}", ".png"),
        ("movie out/shot-0001/traces.npy", "needs a slice"),
        ("movie out -o m.avi", ".gif"),
        ("diff out out --tolerance nan", "not a number"),
        ("report out --shots 4-6", "no shot 4"),
        ("report out -o out/report.json", ".html"),
    ],
)
def test_a_wrong_option_is_answered_with_what_would_do(out, view, arguments, words):
    assert view(*arguments.split()).refused(words)


def test_a_file_that_is_cut_short_gives_both_sizes(out, view):
    os.truncate(SLICE, 1000)
    assert view("plot", SLICE).refused("17,348 bytes", "1,000")


def test_a_file_that_does_not_match_its_sidecar_is_refused(out, view):
    np.save(SLICE, made_up.frames()[:, :-1])
    assert view("plot", out).refused("[5, 40, 21]", "[5, 41, 21]")


def test_a_later_format_is_refused(out, view):
    made_up.edit_json(out / "report.json", format=2)
    assert view("info", out).refused("report.json", "format 2")


def test_a_shot_with_no_frame_yet_says_so(view):
    out = made_up.write_run(Path("out"), "running")
    np.save(out / "shot-0001/partial-slice-xz.npy", made_up.frames()[:0])
    assert "0 frames" in view("info", out).out
    assert view("movie", out).refused("no frame yet")


def test_an_output_that_cannot_be_written_gives_status_5(out, view):
    assert view("plot", out, "-o", f"{SLICE}/a.png").refused("cannot write", status=5)


@pytest.mark.parametrize(
    "name", ["report", "plan", "shot-0001/shot", "shot-0001/traces", "shot-0001/slice-xz"]
)
def test_any_damaged_json_field_is_survived_or_named(view, name):
    out = made_up.write_run(Path("out"))
    path = out / f"{name}.json"
    whole = json.loads(path.read_text())
    for key in whole:
        for wrong in (None, "text", -1, [[]]):
            path.write_text(json.dumps({**whole, key: wrong}))
            outcome = view("info", out)
            assert outcome.status == 0 or outcome.refused("out/"), (key, wrong)
    path.write_text('{"format": 1, "cut')
    assert view("info", out).refused(path.name, "not valid JSON")
