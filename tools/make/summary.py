"""Lists the skipped and the failed tests, from Criterion's TAP and pytest's JUnit files."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree


def is_written(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def read_skips(path: Path) -> Iterator[tuple[str, str]]:
    """Each skipped test's name and reason."""
    if not is_written(path):
        yield f"all of {path.stem}", "the test program did not run to its end"
    elif path.suffix == ".tap":
        text = path.read_text(errors="replace")
        for name, reason in re.findall(r"^ok - (\S+).*# SKIP *(.*)", text, re.MULTILINE):
            yield f"{path.stem} {name}", reason
    else:
        for case in ElementTree.parse(path).iter("testcase"):
            for skip in case.iter("skipped"):
                # A module that is skipped as a whole has no class, and its reason is in the text.
                reason = skip.get("message") if case.get("classname") else skip.text
                yield f"{path.stem} {case.get('name')}", reason or ""


def read_failures(path: Path) -> Iterator[str]:
    """Each failed test's name, and the first line of each cause."""
    if not is_written(path):
        return
    if path.suffix == ".tap":
        text = path.read_text(errors="replace")
        for name, details in re.findall(r"^not ok - (.*)((?:\n  .*)*)", text, re.MULTILINE):
            yield f"  {path.stem} {name}"
            for place, message in re.findall(r"^  - (\S+) \|\+\n *(.*)", details, re.MULTILINE):
                yield f"      {place} {message}"
    else:
        for case in ElementTree.parse(path).iter("testcase"):
            for fault in [*case.iter("failure"), *case.iter("error")]:
                yield f"  {path.stem} {case.get('name')}"
                yield "      " + fault.get("message", "").partition("\n")[0]


def main(paths: Sequence[str]) -> None:
    skipped = defaultdict(list)
    for path in paths:
        for name, reason in read_skips(Path(path)):
            skipped[reason or "no reason was given"].append(name)
    print("Skipped:" if skipped else "No test was skipped.")
    for reason, names in skipped.items():
        print(f"  {reason}", *names, sep="\n      ")
    failures = [line for path in paths for line in read_failures(Path(path))]
    if failures:
        print("FAILED:", *failures, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
