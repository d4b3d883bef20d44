"""Checks the structure of the source below the working folder.

    structure.py [OBJECT ...]

Who may include whom, that files include each other in no circle, that no two types share a name,
and that the object files given call each other in no circle.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# The other top-level folders that each may include.
USES = {
    "proto": set(),
    "config": {"proto"},
    "kernels": {"proto"},
    "worker": {"kernels", "proto"},
    "coordinator": {"config", "proto"},
    "tools": {"coordinator", "worker", "kernels", "config", "proto"},
    "tests": {"coordinator", "worker", "kernels", "config", "proto"},
}
# Lowest first. A folder includes itself and lower layers, and no sibling. "." is the files that lie
# in the top-level folder itself.
LAYERS = {
    "coordinator": [
        {"log", "grid"},
        {"formats", "signal"},
        {"model", "survey"},
        {"plan"},
        {"task"},
        {"pool", "store"},
        {"solver"},
        {"cli"},
    ],
    "worker": [{"comm"}, {"propagator"}, {"tasks"}, {"."}],
    "kernels": [{"."}, {"cpu", "cuda"}],
}
C_SUFFIXES = {".c", ".h", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])(.+?)[">]')

# For each file, the files that it depends on, and how.
Graph = Mapping[str, Mapping[str, str]]


def output(*command: str) -> list[str]:
    return subprocess.check_output(command, text=True, errors="replace").splitlines()


def folder_of(path: Path) -> str:
    return path.parts[1] if len(path.parts) > 2 else "."


def layer_of(path: Path) -> int | None:
    layers = LAYERS[path.parts[0]]
    return next((i for i, folders in enumerate(layers) if folder_of(path) in folders), None)


def objection(path: Path, included: Path) -> str | None:
    """Why `path` may not include `included`, if it may not."""
    if not included.is_file() or ".." in included.parts:
        return "that is no path from the repository's root"
    top, other = path.parts[0], included.parts[0]
    if top != other:
        return None if other in USES[top] else f"{top}/ may not use {other}/"
    if top not in LAYERS or folder_of(path) == folder_of(included):
        return None
    mine, theirs = layer_of(path), layer_of(included)
    if mine is None or theirs is None or theirs < mine:
        return None
    return "that is a sibling folder" if theirs == mine else "that is a higher layer"


def circles(graph: Graph, what: str) -> Iterator[str]:
    left = {name: dict(needs) for name, needs in graph.items()}
    while True:
        try:
            TopologicalSorter(left).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            steps = [f"\n  {a} {left[a].pop(b)}" for a, b in zip(circle, circle[1:])]
            yield f"a circle of {what}:{''.join(steps)}"
        else:
            return


def check_includes(files: Sequence[Path]) -> Iterator[str]:
    graph: dict[str, dict[str, str]] = defaultdict(dict)
    for path in files:
        if path.parts[0] in LAYERS and layer_of(path) is None:
            yield f"{path}: its folder has no layer; give it one in tools/lint/structure.py"
        for number, line in enumerate(path.read_text().splitlines(), 1):
            found = INCLUDE.match(line)
            if not found or (found[1] == "<" and not Path(found[2]).is_file()):
                continue
            graph[str(path)][found[2]] = f"includes {found[2]}"
            if reason := objection(path, Path(found[2])):
                yield f"{path}:{number}: includes {found[2]}, but {reason}"
    yield from circles(graph, "includes")


def check_calls(objects: Sequence[str]) -> Iterator[str]:
    owners: dict[str, str] = {}
    wanted = []
    for line in output("nm", "--portability", "--print-file-name", "--extern-only", *objects):
        name, rest = line.split(": ")
        symbol, kind = rest.split()[:2]
        if kind == "U":
            wanted.append((name, symbol))
        elif kind not in "uvVwW":  # C++ gives each user of an inline function a weak copy
            owners[symbol] = name
    graph: dict[str, dict[str, str]] = defaultdict(dict)
    for name, symbol in wanted:
        if symbol in owners:
            graph[name].setdefault(owners[symbol], f"uses {symbol} of {owners[symbol]}")
    yield from circles(graph, "calls")


def check_type_names(files: Sequence[Path]) -> Iterator[str]:
    """C with CUDA, and Python, each on its own: a Python class may stand for a C type."""
    options = ("--options=NONE", "--output-format=json", "--fields=+n", "--langmap=CUDA:+.cuh")
    places = defaultdict(list)
    for line in output("ctags-universal", "--quiet", *options, "-f", "-", *map(str, files)):
        tag = json.loads(line)
        name, path = tag["name"], Path(tag["path"])
        if tag["kind"] not in ("typedef", "struct", "union", "enum", "class"):
            continue
        # `typedef struct Pool Pool` and C++'s `using` name a type that is defined elsewhere.
        is_alias = tag.get("typeref", "").endswith(f":{name}") or f"using {name}" in tag["pattern"]
        is_private = path.parts[0] == "tests" and path.parts[1] != "support"
        is_private &= path.suffix == ".c" or path.name.startswith("test_")
        if not (is_alias or is_private or name.startswith("__anon")):
            places[name, path.suffix == ".py"].append(f"{path}:{tag['line']}")
    for (name, _), found in sorted(places.items()):
        if len(found) > 1:
            yield f"types share the name {name}: {', '.join(found)}"


def main(objects: Sequence[str]) -> int:
    files = sorted(
        path
        for top in USES
        for path in Path(top).rglob("*")
        if path.suffix in {*C_SUFFIXES, ".py"} and path.parts[1] != "build"  # pip's, in tools/
    )
    faults = [
        *check_includes([path for path in files if path.suffix in C_SUFFIXES]),
        *(check_calls(objects) if objects else ()),
        *check_type_names(files),
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
