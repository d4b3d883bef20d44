"""What `info` and `open_run` make of a folder."""

import mmap
import shutil
from pathlib import Path

import made_up
import numpy as np
import pytest
from isofd_view import ViewError, open_run


def test_info_gives_the_contents_and_the_speed(out, view):
    text = view("info", out).out
    for words in ("123 GPt/s", "11 traces of 201 samples", "5 frames of 41 × 21", "compute  75%"):
        assert words in text


def test_info_gives_a_fault_once_with_its_gpu_and_remedy(view):
    outcome = view("info", made_up.write_run(Path("out"), "failed"))
    assert outcome.status == 0
    assert outcome.out.count("an illegal memory access") == 1
    for words in ("rank 1", "GPU 1 (Some GPU)", "step 47", "hint: go on", "partial: 5 planned"):
        assert words in outcome.out


def test_info_passes_no_control_character_to_the_terminal(out, view):
    made_up.edit_json(out / "plan.json", run_file="a\x1b[2Jb")
    assert r"a\x1b[2Jb" in view("info", out).out


def test_info_on_one_file_gives_its_range(out, view):
    assert "1500 to 2500" in view("info", out / "shot-0001/velocity-xz.npy").out


def test_a_long_survey_is_cut_short_but_keeps_its_failed_shot(view):
    out = made_up.write_run(Path("out"), shots=14)
    made_up.write_shot(out / "shot-10000", 10000, "failed")
    text = view("info", out).out
    assert "Shot 10000: failed at step 47" in text
    assert "and 3 more" in text


def test_a_gather_has_coordinates(out):
    gather = open_run(out).gather()
    assert gather.dims == ("receiver", "time")
    assert np.array_equal(gather, made_up.traces())
    first = gather.sel(receiver=1)
    assert (first.x, first.z, first.offset, first.source_x) == (1000, 20, 200, 1200)
    assert first.idxmax("time") == pytest.approx(0.2)


def test_a_slice_has_coordinates_and_its_model(out):
    point = open_run(out).slice("xz", shot=1).sel(time=0.04, x=1100, z=60)
    assert point == made_up.frames()[2, 10, 12]
    assert (point.step, point.y, point.velocity) == (40, 50, 2500)


def test_arrays_are_maps_of_the_files(out):
    owner = open_run(out).slice().data
    while isinstance(owner, np.ndarray):
        owner = owner.base
    assert isinstance(owner, mmap.mmap)


def test_a_growing_file_gives_what_its_header_counts():
    out = made_up.write_run(Path("out"), "running")
    with (out / "shot-0001/partial-traces.npy").open("ab") as file:
        file.write(b"half a sample")
    run = open_run(out)
    assert np.array_equal(run.gather(), made_up.traces()[:, :48])
    assert run.slice().step.values.tolist() == [0, 20, 40]
    assert run.slice().attrs["partial"]


def test_traces_are_read_from_segy_where_there_is_no_npy(out):
    (out / "shot-0001/traces.npy").unlink()
    made_up.write_segy(out / "shot-0001/traces.sgy", made_up.traces())
    assert np.array_equal(open_run(out).gather(), made_up.traces())


def test_a_shot_folder_opens_alone_under_any_name(out):
    shutil.copytree(out / "shot-0001", "kept")
    run = open_run("kept")
    assert (run.shots, run.status, run.slice_names()) == ([1], "ok", ["xz"])


def test_a_folder_of_the_first_format_still_opens(repository, view):
    folder = repository / "tests/system/stored/format-1/out"
    run = open_run(folder)
    assert np.array_equal(run.gather(1), np.load(folder / "shot-0001/traces.npy"))
    assert [run.slice(shot=shot).attrs["partial"] for shot in run.shots] == [0, 1]
    assert "Shot 2: failed" in view("info", folder).out


def test_asking_for_what_is_not_there_raises_with_what_is(out):
    with pytest.raises(ViewError, match="no slice 'yz'; it has xz"):
        open_run(out).slice("yz")
