"""Results folders with known values, laid out as docs/results.md says."""

import json
import struct

import numpy as np

SHAPE, ORIGIN, SPACING = (41, 21), (1000.0, 0.0), (10.0, 5.0)
DT, STEPS = 0.001, [0, 20, 40, 60, 80]
SOURCE = [1200.0, 50.0, 10.0]
RECEIVERS = [[1000.0 + 40 * index, 50.0, 20.0] for index in range(11)]
INTERVAL, SAMPLES, FREQUENCY = 0.002, 201, 25.0

FAULT = {
    "kind": "cuda",
    "rank": 1,
    "host": "node7",
    "device": 1,
    "device_name": "Some GPU",
    "device_uuid": "GPU-1234",
    "shot": 1,
    "step": 47,
    "phase": "stepping",
    "message": "an illegal memory access",
    "detail": "in the interior kernel",
    "hint": "go on with --resume",
    "consequences": ["rank 0 lost its neighbour"],
}


def write_json(path, **fields):
    path.write_text(json.dumps({"format": 1, **fields}))


def edit_json(path, **fields):
    write_json(path, **{**json.loads(path.read_text()), **fields})


def ricker(times):
    a = (np.pi * FREQUENCY * times) ** 2
    return ((1 - 2 * a) * np.exp(-a)).astype(np.float32)


def frames():
    """A ring that grows from the source and fades."""
    x, z = (o + h * np.arange(n) for o, h, n in zip(ORIGIN, SPACING, SHAPE))
    radius = np.hypot(x[:, None] - SOURCE[0], z - SOURCE[2])
    return np.stack([ricker(n * DT - radius / 2000) * (20 / n if n else 0) for n in STEPS])


def traces():
    distance = np.linalg.norm(np.array(RECEIVERS) - SOURCE, axis=1)
    return ricker(INTERVAL * np.arange(SAMPLES) - 0.1 - distance[:, None] / 2000)


def velocity():
    return np.tile(np.where(np.arange(SHAPE[1]) < 12, 1500, 2500), (SHAPE[0], 1)).astype("f4")


def write_segy(path, values):
    header = bytearray(3600)
    struct.pack_into(">5H", header, 3216, round(INTERVAL * 1e6), 0, values.shape[1], 0, 5)
    path.write_bytes(header + b"".join(bytes(240) + row.astype(">f4").tobytes() for row in values))


def write_shot(folder, number, status):
    folder.mkdir(parents=True)
    partial = status != "ok"
    prefix = "partial-" * partial
    common = {"shot": number, "partial": partial, "sources": [SOURCE]}
    np.save(folder / "velocity-xz.npy", velocity())
    np.save(folder / f"{prefix}slice-xz.npy", frames()[: 3 if partial else None])
    write_json(
        folder / f"{prefix}slice-xz.json",
        **common,
        kind="slice",
        name="xz",
        steps=STEPS,
        times=[step * DT for step in STEPS],
        axes=["x", "z"],
        shape=SHAPE,
        origin=ORIGIN,
        spacing=SPACING,
        axis="y",
        at=50.0,
        velocity="velocity-xz.npy",
        density=None,
        seams=[1195.0],
    )
    values = np.asfortranarray(traces()[:, :48]) if partial else traces()
    np.save(folder / f"{prefix}traces.npy", values)
    write_json(
        folder / f"{prefix}traces.json",
        **common,
        kind="traces",
        interval=DT if partial else INTERVAL,
        samples=SAMPLES,
        dispersion_corrected=not partial,
        receivers=RECEIVERS,
        dead=[],
    )
    write_json(
        folder / "shot.json",
        kind="shot",
        id=number,
        status=status,
        steps=400,
        step=47 if partial else 400,
        resumed_from_step=0,
        slices=["xz"],
        fault=FAULT if status == "failed" else None,
    )


def write_run(folder, status="ok", shots=1):
    for number in range(1, shots + 1):
        write_shot(folder / f"shot-{number:04}", number, status)
    common = {"backend": "cuda", "dt": DT, "steps": 400}
    grid = {"axes": list("xyz"), "shape": [41, 11, 21], "spacing": [10, 10, 5]}
    plan = {**common, "run_file": "run.yaml", "shot_count": shots, "grid": grid}
    plan["text"] = ["grid 41 x 11 x 21", "2 slabs"]
    write_json(folder / "plan.json", **plan)
    seconds = {"compute": 1.5, "halo": 0.3, "barrier": 0.1, "output": 0.1}
    workers = [
        {"rank": n, "host": "node7", "device": n, "device_name": "Some GPU", "seconds": seconds}
        for n in range(2)
    ]
    if status != "running":
        write_json(
            folder / "report.json",
            **common,
            status=status,
            workers=workers,
            halo=["direct"],
            loop_seconds=2.0,
            gpoints_per_second=123.4,
            fault=FAULT if status == "failed" else None,
            recovered=[],
            warnings=[],
            plan=plan,
        )
    return folder
