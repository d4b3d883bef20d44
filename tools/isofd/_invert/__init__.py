"""The command isofd-invert: full-waveform inversion and least-squares migration."""
