"""A Q that differs by cell, with everything else that a job may have."""

import os
import subprocess
from pathlib import Path

import isofd
import numpy as np
import pytest
from solving import SHOTS, assert_same_bits, by_command_line, job, velocity, write_run_file

pytestmark = pytest.mark.usefixtures("build")


def quality(seed=1):
    return np.random.default_rng(seed).uniform(10, 100, (60, 30)).astype(np.float32)


def lossy(model=None, **changes):
    model = {"velocity": velocity(), "max_velocity": 3000, "q": quality(), **(model or {})}
    return job(model=model, **changes)


def forward(sections):
    with isofd.Solver(**sections) as solver:
        return solver.forward(sections["model"]["velocity"])


def test_batches_and_stacks_have_the_bits_of_shots_taken_alone():
    streamer = {"receivers": None, "streamer": np.array([[30.0, 3], [63, 8]])}
    model = {"aperture": 40, "density": 1000 + velocity(5) / 3}
    alone = by_command_line(lossy(model, run={"batch": 1, "kernel": "portable"}, **streamer))
    with isofd.Solver(**lossy(model, run={"batch": 6}, **streamer)) as solver:
        stack = solver.forward(np.stack([velocity(2), velocity()]))
        assert_same_bits(stack[1], alone)
        assert_same_bits(stack[0], solver.forward(velocity(2)))


def test_layers_of_q_give_what_an_array_of_them_gives():
    column = np.where(np.arange(30) < 12, 200, 15).astype(np.float32)
    layers = {"layers": [{"top": 0, "value": 200}, {"top": 115, "value": 15}]}
    assert_same_bits(forward(lossy({"q": layers})), forward(lossy({"q": np.tile(column, (60, 1))})))


def test_a_finer_q_is_averaged_as_loss_is():
    """The file reaches past the top and the bottom, so that the cells there are whole too."""
    fine = {"file": np.tile(np.float32([10, 1000]), (119, 32)), "spacing": 5, "origin": [0, -10]}
    time = {"duration": 0.3, "dt": 0.001}
    found = forward(lossy({"q": fine}, time=time))
    wanted = forward(lossy({"q": 2 / (1 / 10 + 1 / 1000)}, time=time))
    assert np.linalg.norm(found - wanted) < 1e-4 * np.linalg.norm(wanted)


def lossy_cube():
    """Its grid is long enough for two workers to take two steps a pass."""
    generator = np.random.default_rng(2)
    model = {"velocity": 2000, "q": generator.uniform(10, 100, (40, 6, 9))}
    return lossy(
        model,
        grid={"spacing": 10, "shape": [40, 6, 9]},
        boundary={"width": 4},
        time={"duration": 0.2},
        shots=np.array([[195.0, 22, 33]]),
        receivers=np.array([[150.0, 30, 40], [240, 11, 62]]),
    )


def interrupt(sections, step):
    """Leaves a checkpoint, and returns the command that resumes from it."""
    run = {"batch": 1, "threads": 1, "checkpoint_interval": 0.005, "skip_quiet": False}
    command = ["isofd-coord", write_run_file({**sections, "run": run})]
    fault = f"i-am-testing:action=delay,seconds=0.002;step={step},action=kill"
    env = {**os.environ, "ISOFD_INJECT": fault}
    assert subprocess.run([*command, "--overwrite"], env=env, check=False).returncode == 3
    assert list(Path("out/shot-0001").glob("checkpoint-*.bin"))
    return [*command, "--resume"]


def test_a_checkpoint_resumes_to_the_bit_on_other_workers_and_only_with_its_q():
    wanted = by_command_line(lossy_cube())
    resume = interrupt(lossy_cube(), 60)
    for change in ("model.q=40", "model.q_frequency=3"):
        other = subprocess.run(
            [*resume, "--set", change], capture_output=True, text=True, check=False
        )
        assert other.returncode == 2 and change.partition("=")[0] in other.stderr
    subprocess.run([*resume, "--set", "run.workers=2"], check=True)
    assert_same_bits([np.load("out/shot-0001/traces.npy")], wanted)


def test_the_direct_wave_is_subtracted_with_its_own_q():
    def subtracting(model, **more):
        output = {"traces": {"subtract": {"velocity": velocity(), **more}}}
        return lossy(model, shots=SHOTS[:1], output=output)

    assert not np.any(by_command_line(subtracting({}, q=quality())))
    assert not np.any(by_command_line(subtracting({"q": 30})))
    assert np.any(by_command_line(subtracting({}, q=30)))
    for sections, words in (
        (subtracting({}), r"subtract\.q"),
        (subtracting({"q": None}, q=30), "the model has none"),
    ):
        with pytest.raises(isofd.InputError, match=words):
            isofd.run(write_run_file(sections), overwrite=True)


def test_a_force_and_a_particle_velocity_are_reciprocal():
    def trace(source, receiver, kind, component):
        sections = lossy(
            {"density": 1000 + velocity(5) / 3},
            source={"type": kind, "wavelet": {"frequency": 15}},
            shots=np.array([source]),
            receivers=np.array([receiver]),
            output={"traces": {"components": [component]}},
        )
        return forward(sections).ravel()

    there = trace([105.0, 43], [322.0, 187], "force_x", "vz")
    back = trace([322.0, 187], [105.0, 43], "force_z", "vx")
    assert np.linalg.norm(there - back) < 1e-4 * np.linalg.norm(back)
