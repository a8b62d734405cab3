"""The command on a small file, and its reading and writing of a large one beside pandas."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from esrnn._data.read import read
from esrnn.cli import options, terminal
from esrnn.cli.files.output import write_results
from esrnn.cli.inputs import new_model
from tables import against, duration, seconds, table
from timings.frames import long
from timings.inputs import monthly

SMALL = Path(__file__).parents[2] / "examples" / "sales.csv"


def read_and_write(path, out):
    """All that the command does with a file but forecast, with twelve rows and two intervals for each series."""
    terminal.notes.set([])

    def reading():
        model, series = new_model(options.parse(["forecast", str(path), "-H", "12", "--corrector", "pretrained"]))
        return model, read(series.table, model.settings.schema)

    model, rows = reading()
    result = model.fit(rows).predict(level=[80, 95])
    return seconds(reading), seconds(lambda: write_results(result, str(out), {}, None, None))


def large_files(folder):
    frame = pl.from_pandas(long(monthly(100_000, 100).round(2))).with_columns(pl.col("ds").dt.date())
    times = pl.Series(np.datetime64("2005-01-01", "ms") + np.arange(10**7) * 60_000)
    german = {"separator": ";", "decimal_comma": True, "date_format": "%d.%m.%Y"}
    forms = {
        "100,000 series": (frame, {}, {}),
        "shuffled and quoted": (frame.sample(fraction=1, shuffle=True, seed=0), {"quote_style": "non_numeric"}, {}),
        "semicolons and decimal commas": (frame, german, {"sep": ";", "decimal": ","}),
        "one series of minutes": (frame.select(ds=times, y="y"), {"datetime_format": "%F %T"}, {}),
    }
    for name, (rows, saved, told) in forms.items():
        rows.write_csv(path := Path(folder, "in.csv"), **saved)
        reading, writing = read_and_write(path, Path(folder, "out.csv"))
        peer = seconds(lambda path=path, told=told: pd.read_csv(path, **told))
        yield name, duration(reading), duration(writing), *against(reading + writing, peer)


def run(_):
    with tempfile.TemporaryDirectory() as folder:
        pd.read_csv(SMALL, parse_dates=["ds"]).to_excel(book := Path(folder, "in.xlsx"), index=False)

        def command(path, out):
            line = [
                sys.executable,
                "-m",
                "esrnn",
                "forecast",
                path,
                "-H",
                "12",
                "--level",
                "80",
                "-o",
                Path(folder, out),
            ]
            return duration(seconds(lambda: subprocess.run(line, check=True), 5))

        table("esrnn forecast on 216 rows", ["CSV", "workbook"], [[command(SMALL, "a.csv"), command(book, "a.xlsx")]])
        headings = ["file", "reading", "writing", "both", "pandas' read_csv", "ratio"]
        table("10 million rows of CSV, every core", headings, large_files(folder))
