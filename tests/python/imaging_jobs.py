"""Small jobs in rough models, for the tests of derivatives."""

import os

import numpy as np

BACKEND = os.environ.get("ISOFD_TEST_BACKEND", "cpu")
SHAPES = {2: (48, 32), 3: (22, 13, 15)}


def rough(shape, seed, least=1900, most=2700):
    """Whole numbers, so that sums of them are exact in float32."""
    return np.random.default_rng(seed).integers(least, most, shape).astype(np.float32)


def noise(shape, seed):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def inside(volume):
    """The volume with zeros on its outermost nodes."""
    return np.pad(volume[(slice(1, -1),) * volume.ndim], 1)


def dot(a, b):
    return float(np.sum(a * b.astype(np.float64)))


def relative_error(found, wanted):
    wanted = np.asarray(wanted, np.float64)
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


def job(dimensions=2, **changes):
    """Its points are on nodes. A section in `changes` adds to the job's, and a list replaces it."""
    shots = np.array([[120.0, 50], [350, 60]])
    receivers = np.array([[x, 50.0] for x in range(50, 431, 40)] + [[240, 260]])
    if dimensions == 3:
        shots = np.array([[60.0, 60, 50], [150, 50, 60]])
        receivers = np.array([[x, y, 50.0] for x in (50, 100, 160) for y in (50, 70)])
    sections = {
        "grid": {"spacing": 10},
        "model": {"velocity": rough(SHAPES[dimensions], 0), "max_velocity": 3000},
        "time": {"duration": 0.35 if dimensions == 2 else 0.2},
        "boundary": {"width": 10 if dimensions == 2 else 6},
        "source": {"wavelet": {"frequency": 15 if dimensions == 2 else 18}},
        "shots": shots,
        "receivers": receivers,
        "run": {"backend": BACKEND, "threads": 1},
    }
    for name, change in changes.items():
        is_merged = isinstance(change, dict) and isinstance(sections.get(name), dict)
        sections[name] = {**sections[name], **change} if is_merged else change
    return sections


def recorded(solver, v, seed=1):
    """Traces of a faster and differently rough model, with white noise of a fifth of their RMS."""
    traces = solver.forward(v + rough(v.shape, seed, -60, 200))
    return traces + 0.2 * traces.std() * noise(traces.shape, seed)
