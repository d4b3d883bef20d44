"""Optimised weights and grid.accuracy through a Solver."""

import isofd
import numpy as np
import pytest
from solving import assert_same_bits, by_command_line, job, velocity

pytestmark = [pytest.mark.usefixtures("build"), pytest.mark.filterwarnings("error")]


def test_later_models_and_stacks_have_the_bits_of_their_own_runs():
    def sections(v):
        model = {"velocity": v, "min_velocity": 1800, "max_velocity": 3000}
        return job(grid={"spacing": 10, "accuracy": 0.01}, model=model)

    faster = velocity(1) + 90
    with isofd.Solver(**sections(velocity())) as solver:
        assert solver.plan["estimated_error"] < 0.01
        traces = solver.forward(np.stack([velocity(), faster]))
    assert_same_bits(traces[1], by_command_line(sections(faster)))


def test_an_array_with_its_own_spacing_is_put_on_the_grid_that_is_picked():
    v = np.full((241, 121), 2000, np.float32)
    v[:, 60:] = 2500
    np.save("v.npy", v)

    def sections(file):
        return job(grid={"accuracy": 0.02}, model={"velocity": {"file": file, "spacing": 2.5}})

    with isofd.Solver(**sections(v)) as solver:
        assert solver.plan["grid"]["spacing"][0] > 8
        assert_same_bits(solver.forward(), by_command_line(sections("v.npy")))
