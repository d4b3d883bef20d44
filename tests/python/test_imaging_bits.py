"""Born data, gradients and images have the same bits however they are computed."""

import functools

import isofd
import numpy as np
import pytest
from imaging_jobs import BACKEND, job, noise, recorded, rough
from solving import assert_same_bits

pytestmark = [
    pytest.mark.usefixtures("build"),
    pytest.mark.filterwarnings("ignore::isofd.IsofdWarning"),
]

# Points lie on, beside and across the seams of two and of three slabs.
LINE = {
    "shots": np.array([[123.0, 47], [476, 62], [800, 30]]),
    "receivers": np.array([[x, 13 + x / 20] for x in np.linspace(6, 943, 37)]),
    "time": {"duration": 0.6},
}
JOBS = {
    "2d": job(**LINE, model={"velocity": rough((96, 40), 0)}),
    "2d_density_q_surface": job(
        **LINE,
        model={"velocity": rough((96, 40), 0), "density": rough((96, 40), 1), "q": 40},
        boundary={"free_surface": True},
    ),
    "3d": job(
        3,
        model={"velocity": rough((44, 12, 14), 0)},
        shots=np.array([[103.0, 57, 46], [216, 51, 66]]),
        receivers=np.array([[x, 63, 23.0] for x in np.linspace(8, 422, 17)]),
        time={"duration": 0.3},
    ),
}
# For one worker and for each of two: less than all snapshots take, and enough for a whole state.
LITTLE_MIB = {"2d": (0.8, 0.5), "2d_density_q_surface": (1.0, 0.6), "3d": (1.9, 1.05)}
WAYS = {
    "two_teams": {"workers": 2, "team_size": 1},
    "team_of_2": {"workers": 2, "team_size": 2},
    "team_of_3": {"workers": 3, "team_size": 3},
    "no_batches": {"batch": 1},
    "batches_of_2": {"batch": 2},
    "no_skipping": {"skip_quiet": False, "batch": 1},
    "one_step_a_pass": {"steps_per_pass": 1, "batch": 1},
    "two_threads": {"threads": 2},
}


def results(name, run, imaging, *, with_born=True):
    sections = {**JOBS[name], "run": {**JOBS[name]["run"], **run}, "imaging": imaging}
    return results_of(sections, with_born=with_born)


def results_of(sections, *, with_born=True):
    with isofd.Solver(**sections) as solver:
        observed = 1e-3 * noise(solver.data_shape, 1)
        found = [*solver.gradient(None, observed), solver.migrate(None, observed, shots=[1])]
        return found + ([solver.born(None, noise(solver.grid_shape, 2))] if with_born else [])


@functools.cache
def reference(name, snapshot_interval):
    return results(name, {"workers": 1}, {"snapshot_interval": snapshot_interval})


def assert_same_results(found, wanted):
    assert found[0] == wanted[0] > 0
    for own, theirs in zip(found[1:], wanted[1:]):
        assert_same_bits(own, theirs)


def chosen_ways():
    """A GPU has other kernels for each job. The CPU's time is spent on the ways that differ."""
    for name in JOBS:
        is_whole = BACKEND == "cuda" or name == "2d"
        yield from ((name, way) for way in (WAYS if is_whole else ["team_of_3", "no_skipping"]))


@pytest.mark.parametrize(("name", "way"), list(chosen_ways()))
def test_workers_batches_and_skipping_change_no_bit(name, way):
    assert_same_results(results(name, WAYS[way], {}), reference(name, "auto"))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("name", JOBS)
def test_nor_does_recomputing_the_snapshots(name, workers, caplog):
    imaging = {"snapshot_interval": 2, "memory": LITTLE_MIB[name][workers - 1]}
    found = results(name, {"workers": workers, "team_size": workers}, imaging, with_born=False)
    assert "recomputed" in caplog.text
    assert_same_results(found, reference(name, 2))


def test_nor_does_it_with_every_step_kept(caplog):
    found = results("2d", {"workers": 1}, {"snapshot_interval": 1, "memory": 1})
    assert "recomputed" in caplog.text
    assert_same_results(found, reference("2d", 1))


@pytest.mark.parametrize("workers", [1, 2])
def test_nor_do_two_steps_a_pass(workers):
    run = {"workers": workers, "team_size": workers, "steps_per_pass": 2}
    assert_same_results(results("3d", run, {}), reference("3d", "auto"))


@pytest.mark.parametrize("steps", [1, 2])
def test_nor_do_slabs_along_y(steps):
    turned = {
        **JOBS["3d"],
        "model": {"velocity": rough((12, 44, 14), 0)},
        **{key: np.asarray(JOBS["3d"][key])[:, [1, 0, 2]] for key in ("shots", "receivers")},
    }
    run = {"workers": 2, "team_size": 2, "steps_per_pass": steps}
    found, wanted = (
        results_of({**turned, "run": {**turned["run"], **each}}) for each in (run, {"workers": 1})
    )
    assert_same_results(found, wanted)


@pytest.mark.parametrize("name", JOBS if BACKEND == "cuda" else ["2d"])
def test_nor_does_keeping_them_on_the_host(name):
    assert_same_results(results(name, {}, {"snapshots": "host"}), reference(name, "auto"))


def test_a_stack_gives_each_model_s_own_results():
    stack = np.stack([job()["model"]["velocity"] + rough((48, 32), k, 0, 90) for k in range(3)])
    changes = noise(stack.shape, 3)
    with isofd.Solver(**job()) as solver:
        observed = np.stack([recorded(solver, v, seed) for seed, v in enumerate(stack)])
        misfits, gradients = solver.gradient(stack, observed)
        alone = [solver.gradient(v, own) for v, own in zip(stack, observed)]
        assert misfits.tolist() == [misfit for misfit, _ in alone]
        assert_same_bits(gradients, [gradient for _, gradient in alone])
        assert_same_bits(solver.born(stack, changes), list(map(solver.born, stack, changes)))
        assert_same_bits(
            solver.born(stack, changes[0]), [solver.born(v, changes[0]) for v in stack]
        )
        assert_same_bits(
            solver.adjoint(stack, observed), list(map(solver.adjoint, stack, observed))
        )
        assert_same_bits(
            solver.migrate(stack, observed[0]), [solver.migrate(v, observed[0]) for v in stack]
        )


def test_a_shot_s_share_does_not_depend_on_its_company():
    with isofd.Solver(**JOBS["2d"]) as solver:
        observed = recorded(solver, JOBS["2d"]["model"]["velocity"])
        misfit, gradient = solver.gradient(None, observed)
        shares = [solver.gradient(None, observed[[shot]], shots=[shot]) for shot in range(3)]
        assert misfit == sum(value for value, _ in shares)
        total = sum(share.astype(np.float64) for _, share in shares)
        assert_same_bits(gradient, total.astype(np.float32))
        assert_same_bits(solver.gradient(None, observed, shots=[1])[1], shares[1][1])
        with pytest.warns(isofd.IsofdWarning, match="in the order of shots"):
            assert_same_bits(solver.gradient(None, observed[::-1], shots=[2, 1, 0])[1], gradient)
