"""In the wheel, this folder holds the programs: bin/ and lib/, as in an installed tree."""

import os
import signal
import sys


def coord() -> None:
    """The command isofd-coord. It imports as little as it can, to start quickly."""
    # Python ignores these, and a program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(f"{__path__[0]}/bin/isofd-coord", sys.argv)
