"""Memory stays small on files far larger than it. The files are sparse, and take no disk."""

import subprocess
import sys
import time

import made_up
import numpy as np

# The peak is read from /proc, since getrusage would count this process's too.
MEASURED = """
import sys
sys.path.insert(0, sys.argv.pop(1))
from isofd_view.cli import main
assert main() == 0
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def test_one_frame_of_a_10_gb_slice_takes_under_500_mb(out, repository):
    frames, side = 160, 4000
    shot = out / "shot-0001"
    np.lib.format.open_memmap(shot / "slice-xz.npy", "w+", "f4", (frames, side, side))
    np.lib.format.open_memmap(shot / "velocity-xz.npy", "w+", "f4", (side, side))
    steps = list(range(frames))
    made_up.edit_json(shot / "slice-xz.json", shape=[side, side], steps=steps, times=steps)
    assert (shot / "slice-xz.npy").stat().st_size > 10e9
    command = [sys.executable, "-B", "-c", MEASURED, repository / "tools", "plot", out]
    start = time.monotonic()
    peak_kb = int(subprocess.check_output(command, timeout=240).split()[-1])
    print(f"one frame: {time.monotonic() - start:.2f} s, {peak_kb / 1e3:.0f} MB")
    assert peak_kb < 500e3
