#!/bin/sh
# Starts the viewer with the first Python that has its modules. The package is found from this
# file's real place, so the tree around it may be moved and the file may be linked to.
set -eu

bin=$(dirname "$(readlink -f "$0")")
packages=$bin/../share/isofd/python
if [ ! -f "$packages/isofd_view/cli.py" ]; then
    echo "isofd-view: the viewer's files are not in $packages; run make, or install isofd again" >&2
    exit 2
fi
export ISOFD_COORD="${ISOFD_COORD:-$bin/isofd-coord}"

# Both scripts replace the first entry of the path, the working folder, which holds users' files.
check='import sys
del sys.path[0]
from importlib.util import find_spec
sys.exit(sys.version_info < (3, 9) or not (find_spec("numpy") and find_spec("matplotlib")))'
start='import sys
sys.path[0] = sys.argv.pop(1)
from isofd_view.cli import main
sys.exit(main())'

try() {
    python=$1
    shift
    if "$python" -c "$check" 2>/dev/null; then
        exec "$python" -B -c "$start" "$packages" "$@"
    fi
}

if [ -n "${ISOFD_PYTHON:-}" ]; then
    try "$ISOFD_PYTHON" "$@"
    fact="ISOFD_PYTHON is $ISOFD_PYTHON, which is not a Python 3.9 or later"
else
    try python3 "$@"
    try /usr/bin/python3 "$@"
    fact="found no Python 3.9 or later"
fi
cat >&2 <<END
isofd-view: $fact with NumPy and Matplotlib
  hint: sudo apt-get install python3-numpy python3-matplotlib python3-xarray
        or: python3 -m pip install numpy matplotlib xarray
        or set ISOFD_PYTHON to a Python that has them
END
exit 2
