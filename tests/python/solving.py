"""A small job for the tests of the package isofd, and a look at its processes."""

import json
import subprocess
import time
from pathlib import Path

import numpy as np

SHOTS = np.array([[105.0, 22], [300, 22], [495, 31]])
RECEIVERS = np.stack([np.linspace(5, 585, 9), np.full(9, 13)], axis=1)


def velocity(seed=0):
    return np.random.default_rng(seed).integers(1800, 2900, (60, 30)).astype(np.float32)


def job(**changes):
    return {
        "grid": {"spacing": 10},
        "model": {"velocity": velocity(), "max_velocity": 3000},
        "time": {"duration": 0.3},
        "source": {"wavelet": {"frequency": 15}},
        "shots": SHOTS,
        "receivers": RECEIVERS,
        "run": {"threads": 1},
        **changes,
    }


def write_run_file(sections):
    """Each array goes to an npy file."""
    files = iter(range(100))

    def save(array):
        name = f"array-{next(files)}.npy"
        np.save(name, array)
        return {"file": name}

    Path("run.yaml").write_text(json.dumps(sections, default=save))
    return "run.yaml"


def by_command_line(sections):
    """Each shot's traces, as isofd-coord writes them."""
    subprocess.run(["isofd-coord", write_run_file(sections), "--overwrite"], check=True)
    return [np.load(path) for path in sorted(Path("out").glob("shot-*/traces.npy"))]


def assert_same_bits(found, wanted):
    found, wanted = np.asarray(found), np.asarray(wanted)
    assert found.dtype == np.float32 and found.shape == wanted.shape
    assert np.abs(wanted).max() > 0 and found.tobytes() == wanted.tobytes()


def children(pid="self"):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def is_alive(pid):
    try:
        states = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/stat")]
    except OSError:
        return Path(f"/proc/{pid}").exists()
    return any(state.rpartition(") ")[2][0] not in "ZX" for state in states)


def coordinator_of(solver):
    return solver._coordinator._process.pid


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found
