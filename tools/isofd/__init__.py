"""Seismic wave modelling and imaging on the GPUs or cores of a workstation.

`forward` models a few shots in one line, a `Solver` takes one model after another, and `run` does
what the command isofd-coord does. Units are metres and seconds, and z is depth.
"""

from . import torch as torch
from ._errors import InputError, IsofdWarning, WorkerError
from ._functions import forward, run
from ._gathers import Gathers, read_gathers
from ._solver import Plan, Solver

__version__ = "0.1.0"
__all__ = [
    "Gathers",
    "InputError",
    "IsofdWarning",
    "Plan",
    "Solver",
    "WorkerError",
    "forward",
    "read_gathers",
    "run",
]
