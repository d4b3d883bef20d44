"""The check of the source's structure that `make lint` runs, on small made-up trees."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not shutil.which("ctags-universal"), reason="universal-ctags is not installed"
)

SOUND = {
    "proto/job.h": "typedef struct Job Job;\n",
    "proto/job.c": '#include "proto/job.h"\n#include <stdio.h>\nstruct Job { int id; };\n',
    "config/key.h": '#include "proto/job.h"\ntypedef struct { int id; } Key;\n',
    "kernels/slab.h": "",
    "coordinator/log/log.h": "",
    "coordinator/formats/segy/cube.h": '#include "coordinator/log/log.h"\n',
    "coordinator/formats/npy.h": '#include "coordinator/formats/segy/cube.h"\n',
    "coordinator/store/store.h": '#include "config/key.h"\n',
    "tests/unit/one.c": "typedef struct { int id; } Key;\n",
    "tools/isofd/key.py": "class Key: ...\n",
}


@pytest.fixture
def check(repository):
    def run(files, *objects):
        for name, text in {**SOUND, **files}.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        for name in objects:
            subprocess.run(["cc", "-c", Path(name).with_suffix(".c"), "-o", name], check=True)
        command = [sys.executable, repository / "tools/lint/structure.py", *objects]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == bool(done.stderr)
        return done.stderr

    return run


def test_a_sound_tree_passes(check):
    assert check({}) == ""


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("config/a.c", '#include "kernels/slab.h"', "config/ may not use kernels/"),
        ("proto/a.c", "#  include <config/key.h>", "proto/ may not use config/"),
        ("coordinator/pool/a.c", '#include "coordinator/store/store.h"', "sibling"),
        ("coordinator/grid/a.c", '#include "coordinator/log/log.h"', "sibling"),
        ("coordinator/log/a.c", '#include "coordinator/formats/npy.h"', "higher layer"),
        ("config/a.c", '#include "config/../kernels/slab.h"', "no path from the repository's root"),
        ("coordinator/new/a.c", "", "has no layer"),
        ("coordinator/formats/segy/cube.h", '#include "coordinator/formats/npy.h"', "a circle"),
        ("kernels/cuda/a.cuh", "template <int N> struct Key { int id; };", "share the name Key"),
        ("worker/a.c", "typedef enum { ONE } Job;", "share the name Job"),
        ("tests/unit/one.h", "typedef int Key;", "share the name Key"),
        ("tools/isofd_view/a.py", "class Key: ...", "share the name Key"),
    ],
)
def test_a_fault_is_named_with_its_file(check, name, text, said):
    faults = check({name: text + "\n"})
    assert said in faults
    assert name in faults


@pytest.mark.parametrize("last_calls", ["a", "getpid"])
def test_a_circle_of_calls_is_found_without_any_include(check, last_calls):
    calls = {"a": "b", "b": "c", "c": last_calls}
    files = {
        f"proto/{f}.c": f"int {g}(void); int {f}(void) {{ return {g}(); }}\n"
        for f, g in calls.items()
    }
    faults = check(files, "proto/a.o", "proto/b.o", "proto/c.o")
    assert "proto/c.o uses a of proto/a.o" in faults if last_calls == "a" else faults == ""
