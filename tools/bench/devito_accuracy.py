"""Compare an isofd shot gather in Marmousi2 with Devito's.

Both solve the same discrete equation, with points on nodes and no dispersion correction. isofd
uses its default absorbing layers. Devito has none: its grid is padded so far that nothing returns.
So what differs is the layers' echo, and rounding. The exit status is 1 past the tolerance.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import devito  # type: ignore[import-not-found, import-untyped, unused-ignore]
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SHAPE = (851, 176)
SPACING_M = 20.0
ORDER = 8
DT_S = 0.002
STEPS = 2500
FREQUENCY_HZ = 6.0
SOURCE_NODE = (425, 2)
# A streamer 6 km to each side of the source, and a well beside it.
RECEIVER_NODES = [(x, 2) for x in range(125, 726, 5)] + [(500, z) for z in range(5, 176, 5)]


def run_isofd(program: Path, model: Path) -> Floats:
    """Return isofd's traces, [receiver][step]."""
    job = {
        "grid": {"shape": SHAPE, "spacing": SPACING_M, "order": ORDER},
        "model": {"velocity": {"file": str(model.resolve()), "format": "raw", "axes": "xz"}},
        "time": {"steps": STEPS, "dt": DT_S, "dispersion_correction": False},
        "source": {
            "position": [SPACING_M * index for index in SOURCE_NODE],
            "wavelet": {"type": "ricker", "frequency": FREQUENCY_HZ},
        },
        "receivers": [[SPACING_M * index for index in node] for node in RECEIVER_NODES],
        "output": {"traces": {"interval": DT_S}},
    }
    with tempfile.TemporaryDirectory() as folder:
        run_file = Path(folder) / "run.yaml"
        run_file.write_text(json.dumps(job, ensure_ascii=False), encoding="utf-8")
        subprocess.run([program, run_file], check=True)
        traces: Floats = np.load(Path(folder) / "out" / "shot-0001" / "traces.npy")
    return traces


def run_devito(velocity: Floats) -> Floats:
    """Return Devito's traces, [receiver][step]."""
    pad = math.ceil(float(velocity.max()) * STEPS * DT_S / 2 / SPACING_M)
    padded = np.pad(velocity, pad, mode="edge")
    # In units of a cell and a step, coordinates are whole numbers, which no rounding can move.
    grid = devito.Grid(shape=padded.shape, extent=tuple(n - 1.0 for n in padded.shape))
    speed = devito.Function(name="speed", grid=grid)
    speed.data[:] = (padded.astype(np.float64) * DT_S / SPACING_M) ** 2
    field = devito.TimeFunction(name="p", grid=grid, time_order=2, space_order=ORDER)

    source = devito.SparseTimeFunction(name="source", grid=grid, npoint=1, nt=STEPS + 1)
    source.coordinates.data[:] = np.array([SOURCE_NODE]) + pad
    a = (np.pi * (FREQUENCY_HZ * DT_S * np.arange(STEPS + 1) - 1.5)) ** 2
    source.data[:, 0] = (1 - 2 * a) * np.exp(-a)
    receivers = devito.SparseTimeFunction(
        name="receivers", grid=grid, npoint=len(RECEIVER_NODES), nt=STEPS + 1
    )
    receivers.coordinates.data[:] = np.array(RECEIVER_NODES) + pad

    step = devito.Eq(field.forward, 2 * field - field.backward + speed * field.laplace)
    inject = source.inject(field=field.forward, expr=source * speed)
    devito.Operator([step, inject, receivers.interpolate(expr=field)]).apply(time_M=STEPS)
    return np.array(receivers.data, dtype=np.float32).T


def main() -> int:
    """Print the errors, and return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="Marmousi2's velocity: 851 x 176 float32, at 20 m")
    parser.add_argument("--program", type=Path, default=Path("build/bin/isofd-coord"))
    parser.add_argument("--tolerance", type=float, default=0.01, help="on the worst trace")
    arguments = parser.parse_args()

    ours = run_isofd(arguments.program, arguments.model).astype(np.float64)
    theirs = run_devito(np.fromfile(arguments.model, dtype="<f4").reshape(SHAPE))
    errors = np.linalg.norm(ours - theirs, axis=1) / np.linalg.norm(theirs, axis=1)
    x, z = (SPACING_M * index for index in RECEIVER_NODES[int(errors.argmax())])
    print(f"{len(errors)} traces of {STEPS * DT_S:g} s against Devito {devito.__version__}")
    print(
        f"relative L2: worst {errors.max():.2e} at [{x:g}, {z:g}], median {np.median(errors):.2e}"
    )
    return 0 if errors.max() <= arguments.tolerance else 1


if __name__ == "__main__":
    sys.exit(main())
