"""One run of SciPy's L-BFGS."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import optimize

from .._arrays import Array, Floats
from .objectives import Objective
from .update import Update

MOST_CORRECTIONS, MOST_TRIALS = 10, 8


def corrections(nodes: int) -> int:
    """SciPy indexes its 2 corrections + 5 vectors with 32 bits."""
    return min(MOST_CORRECTIONS, ((2**31 - 10_000) // nodes - 5) // 2)


def memory_bytes(nodes: int) -> int:
    """Those vectors, SciPy's copies and lists, and the update's."""
    return 8 * nodes * (2 * corrections(nodes) + 25)


def descend(
    objective: Objective,
    update: Update,
    origin: Floats,
    first_step_m_s: float,
    iterations: int,
    accept: Callable[[Floats, float], None],
) -> None:
    """Gives `accept` the origin and then each iteration's model, with its misfit."""
    first_misfit, first_gradient = objective(origin)
    accept(origin, first_misfit)
    if iterations == 0 or not update.scale_first_step(first_gradient, first_step_m_s):
        return
    unit = abs(first_misfit) or 1.0
    latest = origin, first_misfit

    def evaluate(x: Array) -> tuple[float, Array]:
        nonlocal latest
        model = update.model(x)
        misfit, gradient = objective(model) if x.any() else (first_misfit, first_gradient)
        latest = model, misfit
        return misfit / unit, update.gradient(gradient) / unit

    optimize.minimize(
        evaluate,
        np.zeros(origin.size),
        jac=True,
        method="L-BFGS-B",
        # A line search ends on the point that it accepts.
        callback=lambda _: accept(*latest),
        options={
            "maxiter": iterations,
            "maxfun": 2 * MOST_TRIALS * iterations + 1,
            "maxcor": corrections(origin.size),
            "maxls": MOST_TRIALS,
            "ftol": 0,
            "gtol": 0,
        },
    )
