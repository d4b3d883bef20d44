"""isofd.torch."""

import os
import subprocess
import sys

import isofd
import numpy as np
import pytest
from imaging_jobs import BACKEND, job, noise, relative_error
from solving import assert_same_bits

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.usefixtures("build"),
    pytest.mark.filterwarnings("ignore::isofd.IsofdWarning"),
]
V = job()["model"]["velocity"]


@pytest.fixture(scope="module")
def solver():
    with isofd.Solver(**job()) as solver:
        yield solver


@pytest.fixture(params=["cpu", "cuda"] if BACKEND == "cuda" else ["cpu"])
def tensor(request):
    return lambda array, **more: torch.tensor(array, device=request.param, **more)


def test_importing_isofd_does_not_import_pytorch(build):
    script = "import isofd, sys; isofd.torch.forward; assert 'torch' not in sys.modules"
    path = {"PYTHONPATH": str(build / "share/isofd/python")}
    subprocess.run([sys.executable, "-B", "-c", script], env={**os.environ, **path}, check=True)


@pytest.mark.parametrize("model", [V, np.stack([V, V + 40])], ids=["one", "stack"])
def test_backward_is_the_adjoint(solver, tensor, model):
    v = tensor(model, requires_grad=True)
    traces = isofd.torch.forward(solver, v, shots=tensor([1, 0]))
    r = noise(traces.shape, 1)
    (traces * tensor(r)).sum().backward()
    assert traces.device == v.grad.device == v.device
    assert_same_bits(traces.detach().cpu(), solver.forward(model, shots=[1, 0]))
    assert_same_bits(v.grad.cpu(), solver.adjoint(model, r, shots=[1, 0]))


def test_calls_chain_through_other_operations_in_any_dtype_and_layout(solver, tensor):
    slowness = tensor(1 / V.T.astype(np.float64), requires_grad=True)
    first, second = (isofd.torch.forward(solver, (k / slowness).T) for k in (1, 1.05))
    (first.sum() + 2 * second.sum()).backward()
    ones = np.ones(solver.data_shape)
    wanted = -(V**2) * (
        solver.adjoint(V, ones) + 2.1 * solver.adjoint(1.05 * V.astype(float), ones)
    )
    assert slowness.grad.dtype == torch.float64
    assert relative_error(slowness.grad.cpu().numpy().T, wanted) < 1e-3


@pytest.mark.parametrize("factors", [1.5, [[1.5], [-1]]], ids=["shared", "per_shot"])
def test_the_wavelet_gets_its_derivative(solver, tensor, factors):
    stack, samples = np.stack([V, V + 40]), np.float32(factors) * solver.wavelet
    v, wavelet = tensor(stack, requires_grad=True), tensor(samples, requires_grad=True)
    traces = isofd.torch.forward(solver, v, wavelet=wavelet)
    loss = traces.square().sum()
    loss.backward()
    # The loss is quadratic in the wavelet.
    assert (wavelet.grad * wavelet).sum().item() == pytest.approx(2 * loss.item(), rel=1e-3)
    wanted = solver.adjoint(stack, 2 * traces.detach().cpu().numpy(), wavelet=samples)
    assert_same_bits(v.grad.cpu(), wanted)


def test_a_model_that_was_changed_before_backward_is_refused(solver):
    v = torch.tensor(V, requires_grad=True) * 1
    traces = isofd.torch.forward(solver, v)
    v += 1
    with pytest.raises(RuntimeError, match="inplace"):
        traces.sum().backward()
