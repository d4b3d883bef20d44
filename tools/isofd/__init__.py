"""Seismic wave modelling and imaging on the GPUs or cores of a workstation."""

__version__ = "0.1.0"
