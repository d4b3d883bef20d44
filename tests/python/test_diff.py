import shutil
from pathlib import Path

import made_up
import numpy as np
import pytest

SLICE, TRACES = "shot-0001/slice-xz.npy", "shot-0001/traces.npy"


@pytest.fixture
def other():
    return made_up.write_run(Path("other"))


def test_equal_runs_pass_a_tolerance_of_zero(out, other, view):
    outcome = view("diff", out, other, "--tolerance", 0)
    assert outcome.status == 0
    assert outcome.out.count("all values equal") == 2


@pytest.mark.parametrize("file", [SLICE, TRACES])
def test_the_status_follows_the_relative_error_and_the_tolerance(out, other, view, file):
    np.save(out / file, np.load(out / file) * 1.25)
    outcome = view("diff", out / file, other / file, "--tolerance", 0.249)
    assert outcome.status == 1
    assert "relative L2 error 2.500e-01" in outcome.out
    assert view("diff", out, other, "--tolerance", 0.249).status == 1
    assert view("diff", out, other, "--tolerance", 0.251).status == 0


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_fails_even_against_itself(out, view, bad):
    values = made_up.traces()
    values[6, 10] = bad
    np.save(out / TRACES, values)
    outcome = view("diff", out, out, "--tolerance", 1e30)
    assert outcome.status == 1
    assert "not finite, first in trace 7" in outcome.out


def test_a_reference_of_zeros_is_matched_only_by_zeros(out, other, view):
    np.save(other / TRACES, 0 * made_up.traces())
    assert view("diff", out, other, "--tolerance", 1e30).status == 1
    assert view("diff", other, other).status == 0


def test_the_picture_shows_the_worst_frame(out, other, drawn):
    values = made_up.frames()
    values[3, 5, 7] += 0.5
    np.save(out / SLICE, values)
    axes = drawn("diff", out, other, "-o", "d.png").panels[2]
    assert "t = 0.060 s" in axes.get_title("left")
    assert np.argwhere(axes.images[0].get_array()).tolist() == [[7, 5]]
    axes = drawn("diff", out, other, "-o", "d.png", "--time", 0.02).panels[2]
    assert "t = 0.020 s" in axes.get_title("left")


def test_the_picture_of_two_gathers_is_written(out, other, view):
    assert view("diff", out / TRACES, other / TRACES, "-o", "d.png", "--dpi", 40).status == 0
    assert Path("d.png").read_bytes().startswith(b"\x89PNG")


def test_what_only_one_run_has_is_a_difference(out, view):
    longer = made_up.write_run(Path("longer"), shots=2)
    assert "shot 2: only in longer" in view("diff", out, longer).out
    assert view("diff", out, longer).status == 1
    assert view("diff", out, longer, "--shot", 1).status == 0
    (longer / SLICE).unlink()
    assert view("diff", longer, out, "--shot", 1).status == 1


def test_two_shot_folders_are_compared_whatever_their_numbers(view):
    out = made_up.write_run(Path("out"), shots=2)
    assert view("diff", out / "shot-0001", out / "shot-0002").status == 0


def test_a_failed_run_does_not_match_a_whole_one(out, view):
    outcome = view("diff", made_up.write_run(Path("failed"), "failed"), out)
    assert outcome.status == 1
    assert "partial" in outcome.out


def test_equal_values_at_other_times_do_not_match(out, other, view):
    made_up.edit_json(other / "shot-0001/traces.json", interval=0.004)
    made_up.edit_json(other / "shot-0001/slice-xz.json", times=[0, 0.04, 0.08, 0.12, 0.16])
    assert view("diff", out / TRACES, other / TRACES).refused("every 2 ms", "every 4 ms")
    assert view("diff", out / SLICE, other / SLICE).refused("0 to 0.16 s")


def test_a_bare_array_or_a_segy_file_serves_as_the_reference(out, view):
    np.save("exact.npy", made_up.traces().astype(np.float64))
    made_up.write_segy(Path("same.sgy"), made_up.traces())
    for reference in ("exact.npy", "same.sgy"):
        assert view("diff", out / TRACES, reference, "--tolerance", 0).status == 0


def test_things_of_different_kinds_are_refused(out, view):
    assert view("diff", out / SLICE, out / TRACES).refused("5 frames", "11 traces")
    assert view("diff", out, out / TRACES).refused("two folders or two files")


def test_runs_with_no_results_do_not_pass(out, view):
    shutil.rmtree(out / "shot-0001")
    assert view("diff", out, out).refused("nothing to compare")
