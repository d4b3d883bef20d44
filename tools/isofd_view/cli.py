"""The program: runs a command, and turns any failure into one line and an exit status."""

from __future__ import annotations

import io
import os
import signal
import sys
from collections.abc import Sequence

from .arguments import build_parser
from .commands import COMMANDS
from .errors import ViewError, tell


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = build_parser().parse_args(argv)
        status = COMMANDS[arguments.command](arguments)
        sys.stdout.flush()
    except ViewError as error:
        tell(str(error))
        return error.exit_status
    except BrokenPipeError:
        # Such as `| head`. Python would complain once more when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        tell(f"{error.filename or 'output'}: {error.strerror}")
        return ViewError.exit_status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status
