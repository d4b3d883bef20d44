"""The program: its flags, its signals, and the exit status of each failure."""

from __future__ import annotations

import argparse
import signal
import warnings
from collections.abc import Sequence
from typing import Any

from .. import __version__
from .._errors import InputError, IsofdWarning, WorkerError, say

EXIT_INPUT, EXIT_WORKER, EXIT_NUMERICAL, EXIT_OUTPUT, EXIT_SIGNALLED = 2, 3, 4, 5, 128
STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGXCPU)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="isofd-invert",
        description="Fits a velocity model (FWI) or an image (least-squares RTM) to the run file's "
        "`observed` traces, as its section `inversion` says.",
        epilog="`isofd-coord --help` lists the keys of a run file. The exit status is as for "
        "isofd-coord.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("run_file", metavar="RUN_FILE")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change one key")
    add("--check", action="store_true", help="check the job and print its plan; write nothing")
    policies = parser.add_mutually_exclusive_group()
    for policy, text in [
        ("resume", "go on with the inversion in output.directory, if there is one"),
        ("overwrite", "replace the inversion in output.directory"),
    ]:
        policies.add_argument(
            f"--{policy}", dest="policy", action="store_const", const=policy, help=text
        )
    add("--version", action="version", version=f"isofd-invert {__version__}")
    return parser


def _stop(number: int, _: object) -> None:
    raise KeyboardInterrupt(number)


def _run(arguments: argparse.Namespace) -> None:
    from .run import invert

    told: list[str] = []

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in told:
            told.append(str(message))
            say(f"warning: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", IsofdWarning)
        warnings.showwarning = show
        invert(arguments, told)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    # One that is ignored, as under nohup, stays so.
    caught = [each for each in STOPPING_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
    handlers = {each: signal.signal(each, _stop) for each in caught}
    try:
        _run(arguments)
        return 0
    except InputError as error:
        message, status = str(error), EXIT_INPUT
    except MemoryError:
        message, status = "out of memory\n  hint: free some, and add --resume", EXIT_INPUT
    except WorkerError as error:
        message = f"{error}\nthe finished iterations are kept; add --resume to go on"
        status = EXIT_NUMERICAL if error.fault.get("kind") == "numerical" else EXIT_WORKER
    except OSError as error:
        message, status = str(error), EXIT_OUTPUT
    except KeyboardInterrupt as error:
        message = "interrupted; the finished iterations are kept, so add --resume to go on"
        status = EXIT_SIGNALLED + (error.args[0] if error.args else signal.SIGINT)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    say(message)
    return status
