"""Units that keep numbers short, from the crust down to ultrasound."""

from __future__ import annotations

_INTERVALS = ((1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
_SMALLER = {
    "s": ((1e-3, 1e-6, "µs"), (0.01, 1e-3, "ms")),
    "m": ((1e-3, 1e-6, "µm"), (1.0, 1e-3, "mm")),
}


def unit_for(largest: float, unit: str) -> tuple[float, str]:
    """The size and the name of the unit in which to show values up to `largest`."""
    if unit == "Hz" and largest >= 1e4:
        return (1e6, "MHz") if largest >= 1e6 else (1e3, "kHz")
    for limit, size, name in _SMALLER.get(unit, ()):
        if 0 < largest < limit:
            return size, name
    return 1.0, unit


def interval_text(seconds: float) -> str:
    """'0.5 ms' or '40 ns'."""
    size, name = next((unit for unit in _INTERVALS if seconds >= unit[0] / 10), _INTERVALS[-1])
    return f"{seconds / size:g} {name}"


def times_text(*seconds: float) -> str:
    """'0.4 s' or '10 to 80 µs'."""
    size, name = unit_for(max(seconds), "s")
    return f"{' to '.join(f'{time / size:.4g}' for time in seconds)} {name}"
