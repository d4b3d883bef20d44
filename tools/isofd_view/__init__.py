"""Looks at the results of isofd. `open_run("out")` gives them as xarray arrays."""

from .arrays import RunArrays, open_run
from .errors import ViewError

__version__ = "0.1.0"
__all__ = ["RunArrays", "ViewError", "open_run"]
