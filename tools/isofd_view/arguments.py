"""The command line."""

from __future__ import annotations

import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from . import __version__
from .errors import ViewError

EXAMPLES = """\
examples:
  isofd-view info out
  isofd-view plot run.yaml -o model.png
  isofd-view plot out --slice xz --time 0.6 -o frame.pdf
  isofd-view plot out --volume cube --axis z --at 400
  isofd-view plot out --gather --shot 3 --gain 1
  isofd-view plot out --image illumination
  isofd-view plot field.sgy --map
  isofd-view movie out -o waves.gif
  isofd-view diff out reference --tolerance 1e-5 -o difference.png
  isofd-view report out -o report.html

exit status: 0 done; 1 diff found a difference; 2 a wrong file or option; 5 could not write
"""
PATH_HELP = "the folder of a run or a shot, or one .npy, .sgy or .su file"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ViewError(f"{message}; see {self.prog} --help")


def _number(kind: type, low: float, high: float = math.inf) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high or value == math.inf:
            limits = f"from {low:g} " + ("up" if high == math.inf else f"to {high:g}")
            noun = "a whole number" if kind is int else "a number"
            raise argparse.ArgumentTypeError(f"'{text}' is not {noun} {limits}")
        return value

    return convert


def _span(text: str) -> range:
    match = re.fullmatch(r"([0-9]{1,15})(?:-([0-9]{1,15}))?", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
        raise argparse.ArgumentTypeError(f"'{text}' is not a range such as 3-10, counted from 1")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _spans(text: str) -> list[range]:
    return [_span(part) for part in text.split(",")]


def _add_output(parser: Parser, what: str, dpi: int | None = None) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=what)
    if dpi:
        parser.add_argument(
            "--dpi", type=_number(int, 20, 1200), default=dpi, help=f"dots an inch (default {dpi})"
        )


def _add_shot(parser: Parser, what: str = "which shot (default: the first)") -> None:
    parser.add_argument("--shot", type=_number(int, 1), metavar="N", help=what)


def _add_plane(group: argparse._ArgumentGroup) -> None:
    add = group.add_mutually_exclusive_group().add_argument
    add("--slice", metavar="NAME", help="which slice (default: the first)")
    add("--volume", metavar="NAME", help="or which volume to cut a plane from")
    add = group.add_argument
    add("--axis", choices=("x", "y", "z"), help="the axis across that plane (default y)")
    add("--at", type=_number(float, -1e12), metavar="M", help="its place (default: the source's)")


def _add_look(parser: Parser) -> None:
    add = parser.add_argument_group("appearance").add_argument
    add(
        "--clip",
        type=_number(float, 1, 100),
        default=98.0,
        metavar="PERCENTILE",
        help="saturate the colours at this percentile of the amplitudes (default 98)",
    )
    add("--limit", type=_number(float, 1e-37, 1e38), metavar="P", help="or at this amplitude")
    add("--cmap", metavar="NAME", help="a Matplotlib colour map")
    add("--title", metavar="TEXT", help="the title; '' for none")
    add("--seams", action="store_true", help="mark the seams between the workers' slabs")
    add("--no-model", action="store_true", help="leave out the velocity model")
    add("--no-points", action="store_true", help="leave out sources and receivers")


def _add_plot(parser: Parser) -> None:
    parser.add_argument("path", type=Path, help=f"{PATH_HELP}; or a run file, to preview it")
    parser.add_argument("more", type=Path, nargs="*", help="the other files of a geometry to map")
    _add_output(parser, "a .png, .pdf, .svg or .jpg", dpi=150)
    _add_shot(parser)

    group = parser.add_argument_group("a slice or a volume (the default, where the shot has one)")
    _add_plane(group)
    add = group.add_mutually_exclusive_group().add_argument
    add("--time", type=_number(float, 0), metavar="S", help="the frame nearest this time")
    add("--step", type=_number(int, 0), metavar="N", help="the frame of this step")
    add("--frame", type=int, metavar="N", help="from 0, or -1 for the last (default: the middle)")

    parser.add_argument_group("what gradient or migrate made; --axis and --at cut it").add_argument(
        "--image",
        choices=("image", "gradient", "illumination"),
        help="which one (default: that of the task)",
    )

    add = parser.add_argument_group("traces").add_argument
    add("--gather", action="store_true", help="the gather as an image")
    add("--component", choices=("p", "vx", "vy", "vz"), help="which one (default: the first)")
    add("--wiggles", action="store_true", help="the gather as wiggles")
    add("--trace", type=_number(int, 1), metavar="N", help="one trace, from 1, and its spectrum")
    add("--receivers", type=_span, metavar="A-B", help="only these traces, from 1")
    add("--gain", type=_number(float, 0, 10), metavar="POWER", help="multiply by time to a power")
    add("--agc", type=_number(float, 1e-9, 1e9), metavar="S", help="level over this many seconds")
    add("--normalize", action="store_true", help="scale each trace to its own peak")

    add = parser.add_argument_group("a run file's model and survey, or a geometry").add_argument
    add("--map", action="store_true", help="map a SEG-Y or SU file, as SPS and tables always are")
    add("--set", action="append", metavar="KEY=VALUE", help="as for isofd-coord; may be repeated")
    add("--density", action="store_true", help="show the density in place of the velocity")
    _add_look(parser)


def _add_movie(parser: Parser) -> None:
    add = parser.add_argument
    add("path", type=Path, help=PATH_HELP)
    _add_output(parser, "a .gif, or with ffmpeg an .mp4", dpi=100)
    _add_shot(parser)
    _add_plane(parser.add_argument_group("a slice or a volume"))
    add("--fps", type=_number(float, 0.1, 120), default=12.0, help="frames a second (default 12)")
    add("--every", type=_number(int, 1), metavar="N", help="keep one frame in N")
    _add_look(parser)


def _add_diff(parser: Parser) -> None:
    parser.add_argument("result", type=Path, help=PATH_HELP)
    parser.add_argument("reference", type=Path, help="the same; errors are relative to this one")
    _add_output(parser, "also draw the worst pair, as a .png, .pdf, .svg or .jpg", dpi=150)
    _add_shot(parser, "compare only this shot")
    parser.add_argument(
        "--time", type=_number(float, 0), metavar="S", help="draw this frame, not the worst"
    )
    parser.add_argument(
        "--tolerance",
        type=_number(float, 0),
        default=1e-4,
        metavar="E",
        help="the relative L2 error that passes (default 1e-4; 0 asks for equal values)",
    )


def _add_report(parser: Parser) -> None:
    parser.add_argument("path", type=Path, help="the folder of a run or a shot")
    _add_output(parser, "an .html file (default report.html)")
    parser.add_argument(
        "--shots", type=_spans, metavar="LIST", help="draw these, such as 3-10,15 (default: four)"
    )


def _add_info(parser: Parser) -> None:
    parser.add_argument("path", type=Path, help=PATH_HELP)
    _add_shot(parser, "describe only this shot")
    _add_output(parser, "write to this .txt file instead of printing")


def build_parser() -> Parser:
    parser = Parser(
        prog="isofd-view",
        description="Looks at the results of isofd, also while a run goes on or after a fault.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"isofd-view {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")
    for name, purpose, add_arguments in (
        ("info", "say what a run holds, how fast it went, and what stopped it", _add_info),
        ("plot", "draw a slice, a gather, an image, or a run file's model and survey", _add_plot),
        ("movie", "animate a slice, with one colour scale for all frames", _add_movie),
        ("diff", "compare two results, shots or runs against a tolerance", _add_diff),
        ("report", "write one self-contained HTML page about a run", _add_report),
    ):
        add_arguments(commands.add_parser(name, help=purpose, description=purpose))
    return parser
