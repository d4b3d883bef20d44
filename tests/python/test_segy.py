"""isofd's SEG-Y code against segyio, which writes the models and reads the gathers."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

segyio = pytest.importorskip("segyio")
Field = segyio.TraceField

SHAPE = (18, 14, 16)
SPACING = 10
CORNER = np.array([431_250.0, 6_712_500.0])
# From the first node, along the cube's own axes.
SOURCE = np.array([83.337, 61.118, 42.5])
RECEIVERS = np.array([[20.004, 30.996, 12.25], [151.111, 99.999, 0.0], [90.0, 10.0, 130.0]])

pytestmark = pytest.mark.usefixtures("build")


def velocity():
    """Whole numbers, which IBM floats and 16-bit integers hold exactly."""
    x, y, z = np.indices(SHAPE)
    return (1800 + 40 * z + 7 * x + 3 * y).astype("f4")


def to_world(points, degrees=0):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    world = np.array(points, dtype=float)
    world[..., :2] = CORNER + world[..., :2] @ np.array([[cos, sin], [-sin, cos]])
    return world


def write_segy(name, code=5, by_crossline=False, degrees=0):
    places = list(np.ndindex(SHAPE[:2]))
    if by_crossline:
        places.sort(key=lambda place: place[::-1])
    spec = segyio.spec()
    spec.format, spec.tracecount = code, len(places)
    spec.samples = np.arange(SHAPE[2]) * SPACING
    values = velocity()
    with segyio.create(name, spec) as file:
        file.bin.update(hdt=SPACING * 1000)
        for trace, (x, y) in enumerate(places):
            east, north, _ = to_world([x * SPACING, y * SPACING, 0], degrees)
            file.header[trace] = {
                Field.INLINE_3D: 300 + x,
                Field.CROSSLINE_3D: 1000 + 4 * y,
                Field.TRACE_SAMPLE_COUNT: SHAPE[2],
                Field.TRACE_SAMPLE_INTERVAL: SPACING * 1000,
                Field.SourceGroupScalar: -100,
                Field.CDP_X: round(east * 100),
                Field.CDP_Y: round(north * 100),
            }
            file.trace[trace] = values[x, y].astype(file.dtype)


def run(model, grid=None, degrees=0):
    job = {
        "grid": grid or {},
        "model": {"velocity": model},
        "time": {"duration": 0.16},
        "boundary": {"width": 4},
        "source": {
            "position": to_world(SOURCE, degrees).tolist(),
            "wavelet": {"type": "ricker", "frequency": 18},
        },
        "receivers": to_world(RECEIVERS, degrees).tolist(),
        "output": {"traces": {"interval": 0.002, "formats": ["npy", "segy"]}},
        "run": {"backend": "cpu", "threads": 1},
    }
    Path("run.yaml").write_text(json.dumps(job))
    command = ["isofd-coord", "run.yaml", "--overwrite"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    traces = np.load("out/shot-0001/traces.npy")
    assert (np.abs(traces).max(axis=1) > 0).all()
    return traces


def test_one_model_in_every_format_gives_one_result():
    grid = {"shape": SHAPE, "spacing": SPACING, "origin": [*CORNER, 0]}
    values = velocity()
    values.tofile("v.bin")
    wanted = run({"file": "v.bin", "format": "raw", "axes": "xyz"}, grid)

    np.save("c.npy", values)
    np.save("fortran.npy", np.asfortranarray(values.astype(">f8")))
    for name in ["c.npy", "fortran.npy"]:
        assert np.array_equal(run({"file": name}, grid), wanted), name

    write_segy("ieee.sgy")
    write_segy("ibm.sgy", code=1, by_crossline=True)
    write_segy("short.sgy", code=3)
    Path("v.su").write_bytes(Path("ieee.sgy").read_bytes()[3600:])
    values.transpose(1, 0, 2).tofile("v.rsf@")
    Path("v.rsf").write_text(
        f"n1={SHAPE[2]} d1=0.01 unit1=km n2={SHAPE[0]} d2=10 o2={CORNER[0]}\n"
        f'n3={SHAPE[1]} d3=10 o3={CORNER[1]} in="v.rsf@"\n'
    )
    for name in ["ieee.sgy", "ibm.sgy", "short.sgy", "v.su", "v.rsf"]:
        assert np.array_equal(run({"file": name}), wanted), name


def scaled(header, field, scalar_field):
    scalar = header[scalar_field]
    return header[field] / -scalar if scalar < 0 else header[field] * scalar


def test_segyio_reads_back_the_samples_and_world_positions_of_a_gather():
    write_segy("v.sgy", degrees=37)
    traces = run({"file": "v.sgy"}, degrees=37)
    source = to_world(SOURCE, 37)
    with segyio.open("out/shot-0001/traces.sgy", ignore_geometry=True) as file:
        assert np.array_equal(file.trace.raw[:], traces)
        assert np.allclose(file.samples, 2 * np.arange(81))
        assert b"isofd" in bytes(file.text[0])
        for index, receiver in enumerate(to_world(RECEIVERS, 37)):
            header = file.header[index]
            assert (header[Field.FieldRecord], header[Field.TraceNumber]) == (1, index + 1)
            assert header[Field.offset] == round(np.hypot(*(receiver - source)[:2]))
            across = [Field.SourceX, Field.SourceY, Field.GroupX, Field.GroupY]
            down = [Field.SourceDepth, Field.ReceiverGroupElevation]
            found = [scaled(header, field, Field.SourceGroupScalar) for field in across]
            found += [scaled(header, field, Field.ElevationScalar) for field in down]
            wanted = [*source[:2], *receiver[:2], source[2], -receiver[2]]
            assert np.abs(np.subtract(found, wanted)).max() <= 0.005


def test_a_rotated_cube_gives_the_traces_of_the_same_cube_unrotated():
    write_segy("straight.sgy")
    write_segy("turned.sgy", degrees=-118)
    wanted = run({"file": "straight.sgy"})
    traces = run({"file": "turned.sgy"}, degrees=-118)
    assert np.linalg.norm(traces - wanted) < 1e-3 * np.linalg.norm(wanted)
