"""The list that ends `make test`."""

import subprocess
import sys

TAP = """\
ok - gpu::batches  (0.00s) # SKIP no GPU
not ok - chaos::rounds  (8.45s)
  ---
  assertions: 2
  failures:
  - tests/drill.c:131: |+
      Assertion failed: a process was left; it said:
      many lines
  ...
not ok - chaos::slow timed out (0.21s)
ok - chaos::fine  (0.00s)
"""

JUNIT = """\
<testsuite>
<testcase classname="m" name="test_fine"/>
<testcase classname="m" name="test_bits"><failure message="assert 1 == 2&#10;more"/></testcase>
</testsuite>
"""


def test_failures_come_last_with_the_first_line_of_their_cause(tmp_path, repository):
    (tmp_path / "system.tap").write_text(TAP)
    (tmp_path / "python.xml").write_text(JUNIT)
    summary = repository / "tools/make/summary.py"
    command = [sys.executable, summary, "system.tap", "python.xml", "physics.tap"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=60)
    assert printed.splitlines() == [
        "Skipped:",
        "  no GPU",
        "      system gpu::batches",
        "  the test program did not run to its end",
        "      all of physics",
        "FAILED:",
        "  system chaos::rounds  (8.45s)",
        "      tests/drill.c:131: Assertion failed: a process was left; it said:",
        "  system chaos::slow timed out (0.21s)",
        "  python test_bits",
        "      assert 1 == 2",
    ]
