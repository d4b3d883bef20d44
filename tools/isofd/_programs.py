"""Finding and starting the programs that were built with this package."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_OPENMP_RUNTIME = re.compile(r"/.*/lib[gi]?omp[^/\n]*\.so[.\d]*$", re.MULTILINE)


def find_program(name: str = "isofd-coord") -> Path:
    """The program of this package's own build. One on the PATH may be of another release."""
    packages = Path(__file__).resolve().parents[1]
    is_wheel = packages.parts[-3:] != ("share", "isofd", "python")
    program = (packages / "isofd_bin" if is_wheel else packages.parents[2]) / "bin" / name
    if not os.access(program, os.X_OK):
        raise FileNotFoundError(
            f"the package isofd in {packages} lacks its program {program}\n"
            "  hint: install isofd again; in a checkout, run make and set "
            "PYTHONPATH=build/share/isofd/python"
        )
    return program


def _openmp_cores() -> set[int]:
    """The cores to which the OpenMP runtimes of this process bind their threads, if any do."""
    cores: set[int] = set()
    for path in set(_OPENMP_RUNTIME.findall(os.fsdecode(Path("/proc/self/maps").read_bytes()))):
        runtime = ctypes.CDLL(path)
        for place in range(getattr(runtime, "omp_get_num_places", int)()):
            ids = (ctypes.c_int * runtime.omp_get_place_num_procs(place))()
            runtime.omp_get_place_proc_ids(place, ids)
            cores.update(ids)
    return cores


@contextmanager
def all_cores() -> Iterator[None]:
    """Start programs within this, so that they inherit all the cores of this process.

    Under OMP_PROC_BIND or OMP_PLACES, importing a library such as PyTorch binds Python's thread to
    one core.
    """
    bound = os.sched_getaffinity(0)
    os.sched_setaffinity(0, bound | _openmp_cores())
    try:
        yield
    finally:
        os.sched_setaffinity(0, bound)
