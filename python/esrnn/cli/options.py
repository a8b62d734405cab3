"""The commands and their options."""

import argparse
import os
from collections.abc import Sequence
from typing import Any, NoReturn

from esrnn import __version__
from esrnn.forecaster.settings import CHOICES, Settings
from esrnn.online.anomaly import USUAL_ALPHA


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"esrnn: error: {message} (see {self.prog} --help)\n")


def _level(text: str) -> float:
    return int(text) if text.isdecimal() else float(text)


def _nonnegative(text: str) -> str | bool:
    return {"true": True, "false": False}.get(text.lower(), text)


def _bound(text: str) -> float | None:
    return None if text.lower() == "none" else float(text)


def _grouping(text: str) -> list[str]:
    return [] if text.lower() == "total" else text.replace(",", "/").split("/")


def _moment(text: str) -> str | int:
    return int(text) if text.lstrip("-").isdecimal() else text


def _ignored(given: list[str]) -> str | list[tuple[str | int, ...]]:
    """Ranges start with a digit; anything else is a column."""
    if len(given) == 1 and not given[0].lstrip("-")[:1].isdigit():
        return given[0]
    return [tuple(map(_moment, text.split(".."))) for text in given]


def _add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="CSV (perhaps .gz), .xlsx or Parquet")
    add = parser.add_argument_group("reading the file").add_argument
    add("--sheet", metavar="NAME", help="of a workbook that has several; a name, or a number from 1")
    add("--transposed", action="store_true", help="each row is a series, and each column a period")
    add("--id-col", nargs="+", metavar="NAME", help="the columns that name the series")
    add("--time-col", nargs="+", metavar="NAME", help="the column of times, or a date and a time of day")
    add("--target-col", metavar="NAME", help="the column of values")
    add(
        "--date-format",
        metavar="FORMAT",
        help="such as %%d/%%m/%%Y; or 'week', 'serial' (spreadsheet days) or 'integer'",
    )
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    add("--delimiter", metavar="CHAR", help="the field separator")
    add("--encoding", default="utf-8-sig", metavar="NAME", help="such as cp1252 or utf-16 (default: UTF-8)")


def _add_sampling(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the times").add_argument
    add("--freq", help="such as MS, W-MON, D or 15min (default: inferred)")
    add("--gaps", choices=CHOICES["gaps"], help="what an absent time means")


def _add_settings(parser: argparse.ArgumentParser, *, horizon_required: bool) -> None:
    parser.add_argument("--horizon", "-H", dest="h", type=int, required=horizon_required, help="steps to forecast")
    parser.add_argument("--level", nargs="+", type=_level, metavar="PERCENT", help="intervals, such as 80 95")
    parser.add_argument("--quantiles", nargs="+", type=float, metavar="P", help="such as 0.1 0.9")
    parser.add_argument("--report", metavar="HTML", help="also write a page that explains the result")
    _add_sampling(parser)
    add = parser.add_argument_group("the model").add_argument
    add("--season-length", nargs="+", type=int, metavar="M", help="seasonal periods; 1 is none")
    add("--backbone", choices=CHOICES["backbone"])
    add("--corrector", choices=CHOICES["corrector"])
    add("--regressors", nargs="+", metavar="NAME", help="columns whose future is known")
    add("--holidays", metavar="CODE", help="a country, such as US or DE-BY, or a column of such codes")
    add("--events", metavar="FILE", help="your own days: name, start, and optionally end and id columns")
    add("--events-sheet", metavar="NAME", help="as --sheet")
    add("--static", nargs="+", metavar="NAME", help="columns that are constant in a series")
    add("--ignore", nargs="+", metavar="WHAT", help="a column of flags, or ranges such as 2020-03-15..2020-05-31")
    add("--hierarchy", nargs="+", type=_grouping, metavar="GROUPING", help="such as: total region region/item")
    add("--bounds", nargs=2, type=_bound, metavar=("LOW", "HIGH"), help="either may be 'none'")
    add("--point", choices=CHOICES["point"], help="what the forecast column holds")
    add("--effort", type=float, help="scales the training budget (default: 1)")
    add("--nonnegative", type=_nonnegative, metavar="{auto,true,false}", help="clip forecasts at zero")
    add("--errors", choices=CHOICES["errors"], help="for a series that cannot be forecast")
    add("--seed", type=int)
    add("--n-jobs", type=int, help="threads (default: every core)")
    add("--alias", help="the name of the forecast column (default: ESRNN)")
    add("--progress", action=argparse.BooleanOptionalAction, help="a progress bar (default: on a terminal)")


def _add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", "-o", metavar="OUT", help="a .csv, .csv.gz, .xlsx or .parquet file (default: standard output)"
    )
    parser.add_argument("--plot", metavar="PNG", help="also draw the first series")


def _build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="esrnn", description="Fast, accurate forecasts for many series.")
    parser.add_argument("--version", action="version", version=f"esrnn {__version__}")
    add_command = parser.add_subparsers(dest="command", required=True).add_parser

    forecast = add_command("forecast", help="forecast every series in a file")
    _add_reading(forecast)
    _add_settings(forecast, horizon_required=False)
    _add_output(forecast)
    forecast.add_argument("--start", type=_moment, metavar="TIME", help="forecast every series from this time")
    forecast.add_argument("--total", action="store_true", help="give each series' sum over the horizon")
    forecast.add_argument("--future", metavar="FILE", help="the regressors' future values")
    forecast.add_argument("--future-sheet", metavar="NAME", help="as --sheet")
    forecast.add_argument("--save", metavar="MODEL", help="save the model")
    forecast.add_argument("--model", metavar="MODEL", help="use a saved model; with no FILE, forecast its history")

    backtest = add_command("backtest", help="measure accuracy on the end of each series")
    _add_reading(backtest)
    _add_settings(backtest, horizon_required=True)
    backtest.add_argument("--windows", type=int, metavar="N", help="cutoffs (default: 3, or as many as fit)")
    backtest.add_argument("--step-size", type=int, metavar="STEPS", help="between cutoffs (default: the horizon)")

    backtest.add_argument("--output", "-o", metavar="OUT", help="also write each forecast beside its actual value")

    update = add_command("update", help="add the rows of a file to a saved model")
    update.add_argument("model", metavar="MODEL", help="it is replaced, unless --save names another file")
    _add_reading(update)
    update.add_argument("--refit", action="store_true", help="also train again")
    update.add_argument("--save", metavar="MODEL", help="where to write the updated model")

    detect = add_command("detect", help="score and flag anomalies, row by row")
    _add_reading(detect)
    _add_sampling(detect)
    _add_output(detect)
    detect.add_argument("--season-length", type=int, metavar="M", help="default: found in each series; 1 is none")
    detect.add_argument(
        "--alpha", type=float, default=USUAL_ALPHA, help="false alarms for each row (default: %(default)s)"
    )
    detect.add_argument("--window", type=int, help="rows by which what is usual is judged (default: up to 8192)")

    demo = add_command("demo", help="forecast real daily births over a season of holidays")
    demo.add_argument("--plot", default="esrnn-demo.png", metavar="PNG", help="the picture (default: %(default)s)")
    return parser


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _build_parser()
    args = parser.parse_args(argv)
    if getattr(args, "file", "") is None:
        # An option that takes several names has also taken the file that follows it.
        lists = [
            names for names in (args.id_col, args.time_col) if names and len(names) > 1 and os.path.exists(names[-1])
        ]
        args.file = lists[0].pop() if lists else None
        if args.file is None and not (args.command == "forecast" and args.model):
            parser.error("the following arguments are required: FILE")
    return args


def given_settings(args: argparse.Namespace) -> dict[str, Any]:
    """All but the events, which are a file. Times that take several columns keep the usual name."""
    given = {name: getattr(args, name, None) for name in Settings.__dataclass_fields__ if name != "events"}
    given["ignore"] = given["ignore"] and _ignored(given["ignore"])
    given["time_col"] = args.time_col[0] if len(args.time_col or ()) == 1 else None
    return {name: value for name, value in given.items() if value is not None}
