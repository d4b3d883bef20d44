import os
import sys
from dataclasses import dataclass
from pathlib import Path

import made_up
import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ISOFD_BUILD", REPOSITORY / "build"))
# The packages as `make` lays them out, beside the programs that they start.
sys.path.insert(0, str(BUILD / "share/isofd/python"))


@dataclass
class ViewOutcome:
    status: int
    out: str
    err: str

    def refused(self, *words, status=2):
        """Whether the answer was that status and one line with these words."""
        one_line = len(self.err.splitlines()) == 1
        return self.status == status and one_line and all(word in self.err for word in words)


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def view(capsys):
    """Runs isofd-view in this process, which saves importing Matplotlib each time."""
    from isofd_view.cli import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return ViewOutcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def drawn(view, monkeypatch):
    """Runs isofd-view, and gives the figure that it would have saved."""
    from isofd_view.sheet import Sheet

    def run(*arguments):
        sheets = []
        with monkeypatch.context() as patch:
            patch.setattr(Sheet, "save", lambda sheet, *_: sheets.append(sheet))
            outcome = view(*arguments)
        assert sheets, outcome.err
        return sheets[0]

    return run


@pytest.fixture
def out():
    return made_up.write_run(Path("out"))


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture
def build(monkeypatch):
    """The build folder, whose programs are then first on the PATH."""
    monkeypatch.setenv("PATH", f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("ISOFD_PYTHON", sys.executable)
    monkeypatch.delenv("ISOFD_COORD", raising=False)
    return BUILD
