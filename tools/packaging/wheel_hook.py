"""Hatchling's hook that puts the programs into the wheel."""

from __future__ import annotations

import os
import subprocess
import sys
import sysconfig
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


# The number of its type arguments differs between releases.
class ProgramsHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            sys.exit(
                "isofd has no editable install\n"
                "  hint: run make, and set PYTHONPATH=build/share/isofd/python"
            )
        # `make wheel` brings the programs. Under pip they are built here, for this machine.
        files = os.environ.get("ISOFD_WHEEL_FILES") or self.make_programs()
        platform = sysconfig.get_platform().replace("-", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        build_data["force_include"][files] = "isofd_bin"

    def make_programs(self) -> str:
        self.work = TemporaryDirectory()
        files = f"{self.work.name}/files"
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        for command in (
            ["sh", "tools/packaging/packages.sh", "name", "build"],  # make itself may be missing
            ["make", jobs, "wheel-files", f"BUILD={self.work.name}/build", f"DESTDIR={files}"],
        ):
            if status := subprocess.call(command, cwd=self.root):
                sys.exit(status)
        return files
