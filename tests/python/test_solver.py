"""What Solver.forward returns."""

import gc
import os
from pathlib import Path

import isofd
import numpy as np
import pytest
from solving import (
    RECEIVERS,
    SHOTS,
    assert_same_bits,
    by_command_line,
    children,
    coordinator_of,
    job,
    velocity,
    write_run_file,
)

pytestmark = [pytest.mark.usefixtures("build"), pytest.mark.filterwarnings("error")]


@pytest.fixture(scope="module")
def solver():
    with isofd.Solver(**job()) as solver:
        yield solver


def test_a_later_model_has_the_bits_of_its_own_run_and_the_same_workers():
    density = velocity(7) - 500
    with isofd.Solver(**job(model={**job()["model"], "density": density})) as solver:
        first, workers = solver.forward(), children(coordinator_of(solver))
        second = solver.forward(velocity(1))
        assert workers and children(coordinator_of(solver)) == workers
        assert not list(Path().iterdir())
    for seed, traces in enumerate([first, second]):
        model = {"velocity": velocity(seed), "max_velocity": 3000, "density": density}
        assert_same_bits(traces, by_command_line(job(model=model)))


def test_a_team_in_3d_has_the_bits_of_the_command_line():
    v = np.random.default_rng(0).uniform(1800, 2900, (40, 12, 14))
    points = np.array([[100.0, 50, 40], [300, 60, 70]])
    sections = job(model={"velocity": v}, shots=points, receivers=points + 5)
    sections.update(time={"duration": 0.12}, boundary={"width": 6})
    with isofd.Solver(**{**sections, "run": {"workers": 2, "team_size": 2}}) as solver:
        assert_same_bits(solver.forward(v), by_command_line(sections))


def test_times_and_plan_describe_the_result(solver):
    assert solver.forward().shape == solver.data_shape == (3, 9, len(solver.times))
    assert solver.times[0] == 0 and solver.times[-1] == pytest.approx(0.3)
    assert solver.grid_shape == (60, 30) and solver.plan["dt"] == 0.001663
    assert "60 x 30 nodes" in str(solver.plan)


def test_any_dtype_order_or_stride_gives_the_same(solver):
    v = velocity(2)
    wide = np.repeat(v, 2, axis=1)
    frozen = v.copy()
    frozen.flags.writeable = False
    forms = [v.astype(dtype) for dtype in (">f4", "f8", "i2", ">u8", np.longdouble, object)]
    forms += [np.asfortranarray(v), wide[:, ::2], v[::-1].copy()[::-1], frozen, v.tolist()]
    wanted = solver.forward(v, shots=[0])
    for form in forms:
        assert_same_bits(solver.forward(form, shots=[0]), wanted)
    with isofd.Solver(
        **job(model={"velocity": forms[2].T.copy().T, "max_velocity": 3000})
    ) as other:
        assert_same_bits(other.forward(shots=[0]), wanted)


def test_a_change_in_place_is_noticed(solver):
    v = velocity(3)
    before = solver.forward(v)
    v[10:20, :8] = 2000
    after = solver.forward(v)
    assert not np.array_equal(before, after)
    with isofd.Solver(**job(model={"velocity": v, "max_velocity": 3000})) as fresh:
        assert_same_bits(after, fresh.forward())


@pytest.mark.parametrize(
    "shots", [[2, 0], [1, 1, 0, 1], slice(None, None, -1), range(1, 3), [True, False, True]]
)
def test_stacks_and_shots_index_like_an_array(solver, shots):
    stack = np.stack([velocity(4), velocity(5)])
    alone = np.stack([solver.forward(v) for v in stack])
    assert_same_bits(solver.forward(stack, shots=shots), alone[:, shots])
    assert_same_bits(solver.forward(stack[:1], shots=shots), alone[:1, shots])
    assert_same_bits(solver.forward(stack[1], shots=shots), alone[1, shots])


def test_a_solver_may_be_made_with_a_stack_whose_fastest_model_sets_dt(solver):
    stack = np.stack([velocity(4), velocity(5)])
    stack[1, 0, 0] = 3000
    with isofd.Solver(**job(model={"velocity": stack})) as other:
        assert_same_bits(other.forward(stack[0]), solver.forward(stack[0]))
        assert_same_bits(other.forward(), solver.forward(stack))


def test_a_stack_gets_the_workers_that_one_shot_had_no_use_for(solver):
    stack = np.stack([velocity(4), velocity(5)])
    with isofd.Solver(**job(shots=SHOTS[:1], run={"workers": 2, "team_size": 1})) as other:
        other.forward()
        assert len(children(coordinator_of(other))) == 1
        assert_same_bits(other.forward(stack), solver.forward(stack, shots=[0]))
        assert len(children(coordinator_of(other))) == 2 and "workers    2" in str(other.plan)


def test_each_shot_may_have_its_own_wavelet_and_receivers():
    t = np.arange(100) * 0.002 - 0.1
    wavelets = np.array([(k + 1) * np.exp(-((40 * t) ** 2)) * np.sin(60 * t + k) for k in range(3)])
    receivers = [RECEIVERS, RECEIVERS[2:5] + 3, RECEIVERS[::-1]]
    output = {"traces": {"interval": 0.004}}

    def sections(samples, **changes):
        return job(source={"wavelet": {"samples": samples, "dt": 0.002}}, output=output, **changes)

    with isofd.Solver(**sections(wavelets, receivers=receivers)) as solver:
        solver.forward(shots=[1, 0, 2])
        traces = solver.forward()
    assert not traces[1, 3:].any()
    for shot, own in enumerate(receivers):
        with isofd.Solver(**sections(wavelets[shot], shots=SHOTS[shot], receivers=own)) as alone:
            wanted = alone.forward()[0]
        # The absorbing layers are tuned to one of the wavelets.
        assert np.abs(traces[shot, : len(own)] - wanted).max() < 1e-4 * np.abs(wanted).max()


def test_keywords_replace_the_keys_of_a_run_file(solver, tmp_path):
    sections = job(shots=None, output={"slices": [{"name": "a", "every": 0.1}]})
    sections["source"]["position"] = [10, 10]
    path = tmp_path / write_run_file(sections)
    Path("elsewhere").mkdir()
    os.chdir("elsewhere")
    np.save("v.npy", velocity(6))
    with isofd.Solver(path, model={"velocity": Path("v.npy")}, shots=SHOTS.tolist()) as other:
        assert_same_bits(other.forward(), solver.forward(velocity(6)))


def test_numpy_values_stand_for_numbers_and_lists(solver):
    sections = job(
        grid={"spacing": np.array([10, 10]), "shape": velocity().shape, "order": np.int64(8)},
        model={"max_velocity": np.float32(3000)},
        time={"duration": np.float32(0.3)},
        boundary={"free_surface": np.False_},
        receivers=[RECEIVERS[:4], {"point": RECEIVERS[4]}, RECEIVERS[5:]],
    )
    with isofd.Solver(**sections) as other:
        assert_same_bits(other.forward(velocity()), solver.forward())


def test_the_one_line_function_is_a_solver_with_defaults():
    traces = isofd.forward(velocity(), 10, SHOTS, RECEIVERS, frequency=15, duration=0.3)
    assert_same_bits(traces, by_command_line(job(model={"velocity": velocity()})))


@pytest.fixture
def large(monkeypatch):
    """A solver whose results count as large, and so are shared memory."""
    monkeypatch.setattr(isofd._coordinator, "LEAST_LENT", 0)
    with isofd.Solver(**job(shots=SHOTS[:1], time={"duration": 0.15})) as solver:
        yield solver


def test_a_buffer_is_used_again_only_when_every_view_is_gone(large):
    traces = large.forward(velocity(0))
    address, wanted = traces.ctypes.data, traces.copy()
    view = memoryview(traces[0, 1:3].T)
    del traces
    for seed in (1, 2, 3):
        assert large.forward(velocity(seed)).ctypes.data != address
    assert_same_bits(view, wanted[0, 1:3].T)

    addresses = set()
    for _ in range(6):
        traces = large.forward()
        addresses.add(traces.ctypes.data)
        assert_same_bits(traces, wanted)
        traces[...] = np.nan
    assert len(addresses) == 2


def test_kept_results_stay_as_they_are_and_hold_no_descriptors(large):
    def descriptors():
        pids = [os.getpid(), coordinator_of(large), *children(coordinator_of(large))]
        return sum(len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in pids)

    wanted = [large.forward(velocity(seed)).copy() for seed in range(4)]
    before, kept = descriptors(), []
    for seed in range(40):
        kept.append(large.forward(velocity(seed % 4)))
        kept[-1] *= 2
    assert descriptors() < before + 10
    large.close()
    gc.collect()
    assert_same_bits(kept, 2 * np.array(wanted * 10))


def test_after_a_fork_neither_process_changes_the_other_s_result(large):
    traces = large.forward()
    wanted = traces.copy()
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        os.read(reader, 1)
        os._exit(not np.array_equal(traces, wanted))
    traces[...] = 0
    del traces
    large.forward(velocity(1))
    os.write(writer, b"!")
    assert os.waitpid(pid, 0)[1] == 0
