"""Born data, the adjoint and the gradient are exact, along random directions in rough models."""

import isofd
import numpy as np
import pytest
from imaging_jobs import SHAPES, dot, inside, job, noise, recorded, relative_error, rough

pytestmark = [
    pytest.mark.usefixtures("build"),
    pytest.mark.filterwarnings("ignore::isofd.IsofdWarning"),
]

# The first and last receivers' sincs reach into the absorbing layers.
SINC_2D = {
    "shots": np.array([[123.0, 47], [354.5, 62]]),
    "receivers": np.array([[x, 13 + x / 20] for x in np.linspace(6, 463, 11)]),
}
SINC_3D = {
    "shots": np.array([[63.0, 57, 46]]),
    "receivers": np.array([[x, y, 23.0] for x in (8, 104, 197) for y in (33, 86)]),
}
SPREADS = {
    "shots": np.array([[120.0, 50], [350, 60]]),
    "receivers": [
        np.array([[x, 45.0] for x in range(100, 201, 20)]),
        np.array([[x, 70.0] for x in range(280, 381, 50)]),
    ],
}
# The columns at which either shot's aperture ends, whichever way that is rounded.
APERTURE_M, APERTURE_EDGES = 60, [3, 4, 5, 21, 22, 23, 25, 26, 27, 43, 44, 45]


def density(dimensions):
    return rough(SHAPES[dimensions], 5, 1500, 2400)


CASES = {
    "plain": job(),
    "uncorrected": job(time={"dispersion_correction": False}),
    "every_sample": job(
        time={"dt": 0.0015, "dispersion_correction": False},
        output={"traces": {"interval": 0.0015}},
    ),
    "order_2": job(grid={"order": 2}),
    "order_4": job(grid={"order": 4}),
    "order_6": job(grid={"order": 6}),
    "order_12": job(grid={"order": 12}),
    "order_16": job(grid={"order": 16}),
    "optimised": job(grid={"weights": "optimised"}),
    "oblong_cells": job(grid={"spacing": [10, 12.5]}),
    "density": job(model={"density": density(2)}),
    "q": job(model={"q": rough(SHAPES[2], 6, 20, 80)}),
    "free_surface": job(boundary={"free_surface": True}),
    "no_layers": {**job(), "boundary": {"type": "none"}},
    "sinc": job(**SINC_2D, boundary={"width": 20}),
    "sinc_surface_density": job(
        **SINC_2D, boundary={"free_surface": True}, model={"density": density(2)}
    ),
    "source_array": job(
        source={"array": [{"offset": [-15, 0]}, {"offset": [20, 5], "delay": 0.01}]}
    ),
    "spreads": job(**SPREADS),
    "aperture": job(**SPREADS, model={"aperture": APERTURE_M}),
    "3d": job(3),
    "3d_sinc_surface_density": job(
        3, **SINC_3D, boundary={"free_surface": True, "width": 10}, model={"density": density(3)}
    ),
    "3d_q_order_4": job(3, grid={"order": 4}, model={"q": 30}, shots=SINC_3D["shots"]),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    sections = CASES[request.param]
    with isofd.Solver(**sections) as solver:
        yield solver, sections


def direction(sections, seed, most):
    """A change that is zero wherever the absorbing layers copy the model."""
    dv = inside(rough(sections["model"]["velocity"].shape, seed, -most, most + 1))
    if "aperture" in sections["model"]:
        dv[APERTURE_EDGES] = 0
    return dv


def dot_test(solver):
    """Over four pairs, since one product of random vectors may be near zero by chance."""
    changes = [noise(solver.grid_shape, seed) for seed in (1, 2)]
    data = [noise(solver.data_shape, seed) for seed in (3, 4)]
    born = [solver.born(None, dv) for dv in changes]
    images = [solver.adjoint(None, r) for r in data]
    return relative_error(
        [[dot(dv, image) for image in images] for dv in changes],
        [[dot(traces, r) for r in data] for traces in born],
    )


def test_adjoint_is_the_transpose_of_born(case):
    assert dot_test(case[0]) < 1e-4


def test_with_every_step_kept_it_is_closer_still(case):
    with isofd.Solver(**case[1], imaging={"snapshot_interval": 1}) as solver:
        assert dot_test(solver) < 1e-5


def test_receivers_that_reach_into_thin_layers_keep_the_wider_limit():
    """The scheme is not symmetric in a layer, and a thin one stretches its first cells more."""
    with isofd.Solver(**job(**SINC_2D, boundary={"width": 10})) as solver:
        assert dot_test(solver) < 1e-4


def test_born_matches_central_differences(case):
    solver, sections = case
    v, dv = sections["model"]["velocity"], direction(sections, 7, 24)
    wanted = (solver.forward(v + dv).astype(np.float64) - solver.forward(v - dv)) / 2
    assert relative_error(solver.born(v, dv), wanted) < 2e-3


def test_the_gradient_is_the_adjoint_of_the_residual(case):
    solver, sections = case
    v = sections["model"]["velocity"]
    observed = recorded(solver, v)
    if isinstance(sections["receivers"], list):
        observed[1, len(sections["receivers"][1]) :] = 0
    residual, interval = solver.forward(v) - observed, solver.times[1]
    misfit, gradient = solver.gradient(v, observed)
    assert misfit == pytest.approx(interval * dot(residual, residual) / 2, rel=1e-6, abs=0)
    assert relative_error(gradient, interval * solver.adjoint(v, residual)) < 1e-4


def taylor_slopes(solver, sections, misfit):
    """Of what the gradient leaves of the misfit's change, as the step is halved.

    An error in the gradient adds to the remainder on one side, and takes from it on the other.
    """
    v, dv = sections["model"]["velocity"], direction(sections, 8, 32)
    observed = recorded(solver, v)
    value, gradient = solver.gradient(v, observed, misfit)
    steps = np.array([[1, 1 / 2, 1 / 4], [-1, -1 / 2, -1 / 4]])
    values = [[solver.gradient(v + h * dv, observed, misfit)[0] for h in side] for side in steps]
    remainders = np.array(values) - value - steps * dot(gradient, dv)
    return np.log2(np.abs(remainders[:, :-1] / remainders[:, 1:]))


@pytest.mark.parametrize("name", ["plain", "sinc_surface_density", "q", "aperture", "3d"])
def test_the_taylor_remainder_has_slope_two(name):
    with isofd.Solver(**CASES[name]) as solver:
        assert taylor_slopes(solver, CASES[name], "l2") == pytest.approx(2, abs=0.1)


def softened(d, observed):
    """A misfit that grows more slowly for large residuals."""
    residual = (d - observed.astype(np.float64)) / observed.std()
    root = np.sqrt(1 + residual**2)
    return root.sum(), residual / root / observed.std()


@pytest.mark.parametrize(
    ("misfit", "imaging"),
    [
        ("correlation", {}),
        (softened, {}),
        ("l2", {"mute": {"velocity": 2000, "delay": 0.08}}),
        ("correlation", {"mute": {"velocity": 2000, "delay": 0.05}}),
    ],
)
def test_so_it_has_for_other_misfits_and_under_a_mute(misfit, imaging):
    sections = job(**SINC_2D, imaging=imaging)
    with isofd.Solver(**sections) as solver:
        assert taylor_slopes(solver, sections, misfit) == pytest.approx(2, abs=0.1)


def test_correlation_ignores_each_trace_s_amplitude():
    with isofd.Solver(**job()) as solver:
        observed = recorded(solver, job()["model"]["velocity"])
        gains = np.exp(3 * noise((*observed.shape[:2], 1), 2))
        misfit, gradient = solver.gradient(None, observed, "correlation")
        other_misfit, other = solver.gradient(None, gains * observed, "correlation")
    assert other_misfit == pytest.approx(misfit, rel=1e-5)
    assert relative_error(other, gradient) < 1e-4


@pytest.mark.parametrize(("dt", "interval"), [(0.0008, 0.004), (0.0016, 0.002)])
def test_the_gradient_depends_on_neither_dt_nor_the_trace_interval(dt, interval):
    def gradient(dt, interval):
        # Long enough for the waves to leave, since a sum's last sample is no integral's.
        time, output = {"dt": dt, "duration": 0.6}, {"traces": {"interval": interval}}
        sections = job(**SINC_2D, time=time, output=output)
        with isofd.Solver(**sections) as solver:
            traces = solver.forward(sections["model"]["velocity"] + rough(SHAPES[2], 1, -60, 200))
            # Noise up to 100 Hz, which is the same function of time at either interval.
            phases = np.random.default_rng(2).uniform(0, 2 * np.pi, (*traces.shape[:2], 1, 60))
            angles = 2 * np.pi * np.outer(solver.times, np.linspace(1, 100, 60)) + phases
            return solver.gradient(None, traces + 0.04 * traces.std() * np.sin(angles).sum(-1))

    misfit, wanted = gradient(0.0016, 0.004)
    other_misfit, other = gradient(dt, interval)
    assert other_misfit == pytest.approx(misfit, rel=0.01, abs=0)
    assert relative_error(other, wanted) < 0.01
