#!/bin/sh
# Starts the inversion with the first Python that has its modules. The package is found from this
# file's real place, so the tree around it may be moved and the file may be linked to.
set -eu

packages=$(dirname "$(readlink -f "$0")")/../share/isofd/python
if [ ! -f "$packages/isofd/_invert/cli.py" ]; then
    echo "isofd-invert: its files are not in $packages; run make, or install isofd again" >&2
    exit 2
fi

# Both scripts replace the first entry of the path, the working folder, which holds users' files.
check='import sys
del sys.path[0]
from importlib.util import find_spec
sys.exit(sys.version_info < (3, 9) or not (find_spec("numpy") and find_spec("scipy")))'
start='import sys
sys.path[0] = sys.argv.pop(1)
from isofd._invert.cli import main
sys.exit(main())'

for python in "${ISOFD_PYTHON:-python3}" "${ISOFD_PYTHON:-/usr/bin/python3}"; do
    if "$python" -c "$check" 2>/dev/null; then
        exec "$python" -B -c "$start" "$packages" "$@"
    fi
done
cat >&2 <<END
isofd-invert: found no Python 3.9 or later with NumPy and SciPy${ISOFD_PYTHON:+ in $ISOFD_PYTHON}
  hint: sudo apt-get install python3-numpy python3-scipy python3-matplotlib
        or: python3 -m pip install numpy scipy matplotlib
        or set ISOFD_PYTHON to a Python that has them
END
exit 2
