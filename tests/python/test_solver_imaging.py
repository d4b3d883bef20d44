"""The imaging methods of a Solver: what they take, and what they refuse."""

import subprocess

import isofd
import numpy as np
import pytest
from imaging_jobs import dot, inside, job, noise, recorded, relative_error, rough
from solving import assert_same_bits, write_run_file

pytestmark = [
    pytest.mark.usefixtures("build"),
    pytest.mark.filterwarnings("ignore:.*(trace error|points per):isofd.IsofdWarning"),
]
V = job()["model"]["velocity"]
MUTE = {"mute": {"velocity": 2000, "delay": 0.08}}


@pytest.fixture(scope="module")
def solver():
    with isofd.Solver(**job()) as solver:
        yield solver


@pytest.fixture(scope="module")
def observed(solver):
    return recorded(solver, V)


def squares(d, observed):
    return dot(d - observed, d - observed) / 2, d - observed


def test_a_misfit_function_gets_the_picked_shots_of_each_model(solver, observed):
    stack, interval = np.stack([V, V + 50]), solver.times[1]
    misfits, gradients = solver.gradient(stack, observed, squares, shots=[1])
    wanted = solver.gradient(stack, observed, shots=[1])
    assert interval * misfits == pytest.approx(wanted[0], rel=1e-6, abs=0)
    assert relative_error(interval * gradients, wanted[1]) < 1e-4


def test_traces_and_samples_that_are_not_live_count_for_nothing(solver, observed):
    ends = np.full(observed.shape[:2], observed.shape[2])
    ends[0, 2], ends[1, 4] = 0, 100
    counts = np.arange(observed.shape[2]) < ends[..., None]
    wanted = solver.gradient(V, np.where(counts, observed, solver.forward()))
    misfit, gradient = solver.gradient(V, np.where(counts, observed, 1e6), live=ends)
    assert misfit == pytest.approx(wanted[0], rel=1e-9, abs=0)
    assert relative_error(gradient, wanted[1]) < 1e-6
    assert_same_bits(
        solver.migrate(V, observed, live=ends > 0),
        solver.migrate(V, observed * (ends > 0)[..., None]),
    )


def test_the_weights_are_those_of_the_muted_misfit(observed):
    with isofd.Solver(**job(imaging=MUTE, observed=observed)) as solver:
        live = solver.live()
        live["end"][0, 3], live["start"][1, 5] = 90, 70
        weights = solver._weights(None, live)
        residual = weights * (solver.forward() - observed)
        misfit = solver.gradient(None, observed, live=live)[0]
    assert ((weights > 0) & (weights < 1)).any()
    assert misfit == pytest.approx(solver.times[1] * dot(residual, residual) / 2, rel=1e-6, abs=0)


def test_the_jacobian_keeps_its_model_and_serves_scipy(solver):
    from scipy.sparse.linalg import lsqr

    v, dv = V.copy(), inside(noise(V.shape, 1))
    jacobian = solver.jacobian(v, shots=[1])
    v += 100
    data = jacobian @ dv.ravel()
    assert_same_bits(data, solver.born(V, dv, shots=[1]).ravel())
    assert_same_bits(
        jacobian.H @ data, solver.adjoint(V, data.reshape(1, 11, -1), shots=[1]).ravel()
    )
    assert relative_error(jacobian @ lsqr(jacobian, data, iter_lim=8)[0], data) < 0.5


def test_a_call_s_wavelet_replaces_the_job_s(solver):
    traces = solver.forward()
    assert relative_error(solver.forward(wavelet=solver.wavelet), traces) < 1e-4
    doubled = solver.forward(wavelet=[solver.wavelet, 2 * solver.wavelet])
    assert relative_error(doubled, traces * [[[1]], [[2]]]) < 1e-4
    assert_same_bits(solver.forward(), traces)


@pytest.mark.parametrize("changes", [{}, {"model": {"q": 30}, "boundary": {"free_surface": True}}])
def test_wavelet_adjoint_is_the_transpose_of_forward(changes):
    with isofd.Solver(**job(**changes)) as solver:
        samples = len(solver.times)
        # Random, within the wavelet's band, and with neither end cut off.
        spikes = np.pad(noise((3, 2, 70), 1), [(0, 0), (0, 0), (16, 0)])
        wavelets = np.apply_along_axis(np.convolve, -1, spikes, solver.wavelet)[..., :samples]
        r = noise(solver.data_shape, 2)
        each = solver.wavelet_adjoint(V, r, per_shot=True)
        wanted = [dot(solver.forward(wavelet=wavelet), r) for wavelet in wavelets]
        assert relative_error([dot(wavelet, each) for wavelet in wavelets], wanted) < 2e-4
        assert relative_error(solver.wavelet_adjoint(V, r), each.sum(axis=0)) < 1e-6
        assert_same_bits(solver.wavelet_adjoint(V[None], r[1:], shots=[1]), each[None, 1])


def test_a_run_file_s_observed_is_read_as_the_command_line_reads_it(solver):
    true = job(model={"velocity": V + 100}, output={"directory": "field"})
    subprocess.run(["isofd-coord", write_run_file(true)], check=True)
    sections = job(task="gradient", observed={"file": "field"}, imaging=MUTE)
    for name in ("time", "shots", "receivers"):
        del sections[name]
    subprocess.run(["isofd-coord", write_run_file(sections)], check=True)
    with isofd.Solver("run.yaml") as other:
        assert_same_bits(other.velocity, V)
        assert_same_bits(other.observed(shots=[1, 0, 1]), solver.forward(V + 100)[[1, 0, 1]])
        assert (other.live()["end"] == len(other.times)).all()
        assert_same_bits(other.gradient()[1], np.load("out/gradient.npy"))
        assert_same_bits(other.gradient(V, other.observed())[1], np.load("out/gradient.npy"))
        assert_same_bits(other.migrate(), other.migrate(V, other.observed(), live=other.live()))
        assert other.gradient(misfit=squares)[0] == squares(other.forward(), other.observed())[0]


def test_arrays_stand_for_observed_and_the_perturbation(solver, observed):
    dv, given = rough(V.shape, 3, -50, 50), observed.copy()
    with isofd.Solver(**job(observed=given, imaging={"perturbation": dv})) as other:
        given[...] = 0
        assert_same_bits(other.born(), solver.born(V, dv))
        assert_same_bits(other.gradient(shots=[1])[1], solver.gradient(V, observed, shots=[1])[1])
    with pytest.raises(isofd.InputError, match=r"observed has the shape \(2, 11, 9\)"):
        isofd.Solver(**job(observed=observed[..., :9]))


@pytest.mark.filterwarnings("error:shots has as many")
@pytest.mark.parametrize("shots", [[1, 0], [0, 0]])
def test_as_many_shots_as_the_survey_s_are_not_paired_with_other_rows(solver, observed, shots):
    with pytest.warns(isofd.IsofdWarning, match=r"pass observed\[shots\]"):
        wanted = solver.gradient(V, observed[shots], shots=shots)[0]
    each = [solver.gradient(V, observed, shots=[shot])[0] for shot in shots]
    assert wanted == pytest.approx(sum(each), rel=1e-12, abs=0)
    with isofd.Solver(**job(observed=observed)) as other:
        assert other.gradient(shots=shots)[0] == wanted
        found = other.gradient(misfit=squares, shots=shots)[0] * other.times[1]
    assert found == pytest.approx(wanted, rel=1e-6, abs=0)


def test_a_change_of_observed_in_place_is_noticed(solver, observed, monkeypatch):
    monkeypatch.setattr(isofd._coordinator, "LEAST_LENT", 0)
    for traces in (observed.copy(), solver.share(observed)):
        before = solver.gradient(V, traces)[0]
        traces *= 2
        assert before != solver.gradient(V, traces)[0] == solver.gradient(V, 2 * observed)[0]


def with_nan(array, index):
    array = array.copy()
    array[index] = np.nan
    return array


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda s, d: s.gradient(V, with_nan(d, (1, 2, 3))), r"observed is -?nan .*\[1, 2, 3\]"),
        (lambda s, d: s.born(V, with_nan(V, (4, 5))), r"dv is -?nan .*\[4, 5\]"),
        (lambda s, d: s.born(V), "no imaging.perturbation"),
        (lambda s, d: s.migrate(V), "no observed traces"),
        (lambda s, d: s.adjoint(V, d.swapaxes(1, 2)), "time comes last"),
        (lambda s, d: s.adjoint(V, d, shots=[1]), r"pass r\[shots\]"),
        (lambda s, d: s.gradient(V, d, "l1"), "misfit is 'l1'"),
        (lambda s, d: s.gradient(V, d, lambda *_: 1.0), "not a pair"),
        (lambda s, d: s.gradient(V, d, live=np.ones((2, 11), int)), "astype"),
        (lambda s, d: s.forward(wavelet=np.ones(7)), "wavelet has the shape"),
        (lambda s, d: s.wavelet_adjoint(V, with_nan(d, (0, 0, 0))), "not finite"),
    ],
)
def test_bad_input_is_named_and_the_solver_works_on(solver, observed, call, words):
    with pytest.raises(isofd.InputError, match=words):
        call(solver, observed)
    assert solver.gradient(V, observed, shots=[0])[0] > 0
