"""A solver as a differentiable function of PyTorch's tensors.

PyTorch is imported at the first call, so that `import isofd` neither needs it nor waits for it.
"""

from __future__ import annotations

import functools
import importlib
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Shots, shot_indices
from ._errors import refusal

if TYPE_CHECKING:
    from ._solver import Solver


def forward(solver: Solver, v: Any, *, shots: Shots = None, wavelet: Any = None) -> Any:
    """`solver.forward` of a tensor, with derivatives for `v` and for `wavelet`.

    `v` is one model or a stack, on any device. The traces are float32, on the same device. The
    stored wavefield is not kept for `backward`, which models it again, so a graph may hold any
    number of calls. The solver must stay open until then.
    """
    torch = _torch()
    if not isinstance(v, torch.Tensor):
        raise refusal(f"v is of type {type(v).__name__}", "pass a tensor, or call solver.forward")
    if wavelet is not None and not isinstance(wavelet, torch.Tensor):
        wavelet = torch.tensor(np.asarray(wavelet))
    picked = shots.cpu().numpy() if isinstance(shots, torch.Tensor) else shots
    return _function().apply(v, wavelet, solver, shot_indices(picked, solver.data_shape[0]))


def _torch() -> Any:
    try:
        return importlib.import_module("torch")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"isofd.torch needs PyTorch: {error}\n"
            "  hint: python3 -m pip install torch, or sudo apt-get install python3-torch"
        ) from None


def _array(tensor: Any) -> Any:
    """NumPy has no bfloat16, and the solver wants float32 in any case."""
    if tensor is None:
        return None
    values = tensor.detach()
    return (values.float() if values.is_floating_point() else values).cpu().numpy()


def _traces_array(solver: Solver, tensor: Any) -> Any:
    """From a GPU, traces go straight into the memory that the workers read."""
    if tensor.device.type == "cpu":
        return _array(tensor)
    shared = solver._shared_array(tuple(tensor.shape))
    _torch().from_numpy(shared).copy_(tensor)
    return shared


@functools.cache
def _function() -> Any:
    torch = _torch()

    def forward(context: Any, v: Any, wavelet: Any, solver: Solver, shots: Shots) -> Any:
        context.solver, context.shots = solver, shots
        context.save_for_backward(v, wavelet)
        traces = solver.forward(_array(v), shots=shots, wavelet=_array(wavelet))
        return torch.from_numpy(traces).to(v.device)

    def backward(context: Any, weights: Any) -> tuple[Any, ...]:
        solver, shots = context.solver, context.shots
        v, wavelet = context.saved_tensors
        model, r = _array(v), _traces_array(solver, weights)
        for_v = for_wavelet = None
        if context.needs_input_grad[0]:
            image = solver.adjoint(model, r, shots=shots, wavelet=_array(wavelet))
            for_v = torch.from_numpy(image).to(v)
        if context.needs_input_grad[1]:
            each = solver.wavelet_adjoint(model, r, shots=shots, per_shot=wavelet.ndim == 2)
            for_wavelet = torch.from_numpy(each.reshape(-1, *wavelet.shape).sum(axis=0)).to(wavelet)
        return for_v, for_wavelet, None, None

    methods = {
        "forward": staticmethod(forward),
        "backward": staticmethod(torch.autograd.function.once_differentiable(backward)),
    }
    return type("IsofdForward", (torch.autograd.Function,), methods)
