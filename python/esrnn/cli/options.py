"""The commands and their options."""

import argparse
from typing import Any, NoReturn

from esrnn import __version__
from esrnn.forecaster.settings import CHOICES, Settings


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"esrnn: error: {message} (see {self.prog} --help)\n")


def _level(text: str) -> float:
    return int(text) if text.isdecimal() else float(text)


def _nonnegative(text: str) -> str | bool:
    return {"true": True, "false": False}.get(text.lower(), text)


def _add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV or Parquet: long, wide, or one series")
    add = parser.add_argument_group("reading the file").add_argument
    add("--id-col", metavar="NAME", help="the column that names the series")
    add("--time-col", metavar="NAME", help="the column of dates or integer times")
    add("--target-col", metavar="NAME", help="the column of values")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y; or 'serial' (spreadsheet days), or 'integer'")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, '.' or ','")
    add("--delimiter", metavar="CHAR", help="the field separator")
    add("--encoding", default="utf-8-sig", metavar="NAME", help="such as cp1252 or utf-16 (default: UTF-8)")
    add("--freq", help="such as MS, W-MON, D or 15min (default: inferred)")
    add("--gaps", choices=CHOICES["gaps"], help="what an absent time means")


def _add_settings(parser: argparse.ArgumentParser, *, horizon_required: bool) -> None:
    parser.add_argument("--horizon", "-H", dest="h", type=int, required=horizon_required, help="steps to forecast")
    parser.add_argument("--level", nargs="+", type=_level, metavar="PERCENT", help="intervals, such as 80 95")
    add = parser.add_argument_group("the model").add_argument
    add("--season-length", nargs="+", type=int, metavar="M", help="seasonal periods; 1 is none")
    add("--backbone", choices=CHOICES["backbone"])
    add("--corrector", choices=CHOICES["corrector"])
    add("--regressors", nargs="+", metavar="NAME", help="columns whose future is known")
    add("--effort", type=float, help="scales the training budget (default: 1)")
    add("--nonnegative", type=_nonnegative, metavar="{auto,true,false}", help="clip forecasts at zero")
    add("--errors", choices=CHOICES["errors"], help="for a series that cannot be forecast")
    add("--seed", type=int)
    add("--n-jobs", type=int, help="threads (default: every core)")
    add("--alias", help="the name of the forecast column (default: ESRNN)")
    add("--progress", action=argparse.BooleanOptionalAction, help="a progress bar (default: on a terminal)")


def _add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", "-o", metavar="OUT", help="a .csv or .parquet file (default: CSV on standard output)"
    )
    parser.add_argument("--plot", metavar="PNG", help="also draw the first series")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="esrnn", description="Fast, accurate forecasts for many series.")
    parser.add_argument("--version", action="version", version=f"esrnn {__version__}")
    add_command = parser.add_subparsers(dest="command", required=True).add_parser

    forecast = add_command("forecast", help="forecast every series in a file")
    _add_reading(forecast)
    _add_settings(forecast, horizon_required=False)
    _add_output(forecast)
    forecast.add_argument("--quantiles", nargs="+", type=float, metavar="P", help="such as 0.1 0.9")
    forecast.add_argument("--future", metavar="FILE", help="the regressors' future values")
    forecast.add_argument("--save", metavar="MODEL", help="save the model")
    forecast.add_argument("--model", metavar="MODEL", help="use a saved model instead of training one")

    backtest = add_command("backtest", help="measure accuracy on the end of each series")
    _add_reading(backtest)
    _add_settings(backtest, horizon_required=True)
    backtest.add_argument("--windows", type=int, metavar="N", help="cutoffs (default: 3, or as many as fit)")
    backtest.add_argument("--step-size", type=int, metavar="STEPS", help="between cutoffs (default: the horizon)")

    detect = add_command("detect", help="score and flag anomalies, row by row")
    _add_reading(detect)
    _add_output(detect)
    detect.add_argument("--season-length", type=int, metavar="M", help="default: from the frequency; 1 is none")
    detect.add_argument(
        "--alpha", type=float, default=0.005, help="the share of ordinary rows to flag (default: 0.005)"
    )
    detect.add_argument("--window", type=int, help="recent scores that set the threshold (default: 25 / alpha)")

    add_command("demo", help="forecast the monthly Tourism competition series")
    return parser


def given_settings(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in Settings.__dataclass_fields__ if (value := getattr(args, name, None)) is not None}
