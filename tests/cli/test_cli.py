import io
import re
import subprocess
import sys

import esrnn
import numpy as np
import pandas as pd
import pytest
from commands import csv, parse
from esrnn.cli import main
from helpers import long, sales, seasonal, split

DAYS = pd.date_range("2024-01-01", periods=30)
FRAME = long(seasonal(2, 30, 7).round(1) * 10, DAYS).replace({"s000": "007", "s001": "Zürich"}).round({"y": 1})
WIDE = FRAME.pivot(index="ds", columns="unique_id", values="y").rename_axis(columns=None).reset_index()


def numbers(frame, spell):
    return frame.apply(lambda column: column.map(spell) if column.dtype == float else column)


SAVED = {
    "clean": csv,
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "thousands points": lambda f: csv(numbers(f, lambda x: f"{x:_.2f}".replace(".", ",").replace("_", ".")), sep=";"),
    "thousands commas": lambda f: csv(numbers(f, "{:,.2f}".format)),
    "tabs and a byte-order mark": lambda f: "\ufeff" + csv(f, sep="\t"),
    "mixed line ends": lambda f: csv(f).replace("\n", "\r\n", 5),
    "a title": lambda f: "Sales report,,\n,,\n" + csv(f),
    "a short title and a note": lambda f: "Sales 2024\n\n" + csv(f, sep=";") + "\nSource: the ledger\n",
    "empty rows": lambda f: csv(f).replace("\n", "\n\n,,\n   \n", 3) + ",,\n",
    "spaces": lambda f: csv(f).replace(",", " , "),
    "other names": lambda f: csv(f.rename(columns={"ds": "DATE", "y": "Sales", "unique_id": "Store"})),
    "unknown names": lambda f: csv(f.rename(columns={"ds": "Tag", "y": "Umsatz", "unique_id": "Laden"})),
    "a pandas index": lambda f: f.to_csv(),
    "reversed": lambda f: csv(f.iloc[::-1, ::-1]),
    **{
        spelling: lambda f, spelling=spelling: csv(f, date_format=spelling)
        for spelling in (
            "%d/%m/%Y",
            "%m/%d/%y",
            "%d.%m.%Y",
            "%Y/%m/%d",
            "%d %b %Y",
            "%B %d, %Y",
            "%Y%m%d",
            "%m/%d/%Y %I:%M %p",
        )
    },
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("frame", [FRAME, WIDE], ids=["long", "wide"])
def test_files_as_people_save_them(run, frame, save):
    code, output, messages = run(save(frame))
    assert code == 0, messages
    pd.testing.assert_frame_equal(parse(output), esrnn.forecast(FRAME, 3), check_exact=True, check_dtype=False)


MONTHS = long(seasonal(1, 12).round(), pd.date_range("2024-01-01", periods=12, freq="MS")).drop(columns="unique_id")
SERIAL = MONTHS.assign(ds=(MONTHS.ds - pd.Timestamp("1899-12-30")).dt.days)


@pytest.mark.parametrize(
    ("contents", "message", "options"),
    [
        (
            csv(MONTHS, date_format="%d/%m/%Y"),
            "row 3.*01 February 2024 or 02 January 2024",
            ["--date-format", "%d/%m/%Y"],
        ),
        (csv(SERIAL), "--date-format serial", ["--date-format", "serial"]),
        (csv(numbers(MONTHS, "{:.3f}".format), sep=";"), "--decimal", ["--decimal", "."]),
        (csv(MONTHS).encode("utf-16"), "--encoding", ["--encoding", "utf-16"]),
        (csv(MONTHS.assign(b=MONTHS.ds).rename(columns={"ds": "a"})), "--time-col", ["--time-col", "A"]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(run, contents, message, options):

    code, _, messages = run(contents)
    assert code == 2 and re.search(message, messages)
    assert run(contents, *options)[1].partition("\n")[2] == run(csv(MONTHS))[1].partition("\n")[2] != ""


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "is empty"),
        ("ds,y\n", "no rows"),
        (csv(FRAME) + "Total,,123\n", "row 62: column 'ds' is empty"),
        (csv(WIDE) + "Total,1,2\n", "row 32: column 'ds' holds 'Total'"),
        (csv(FRAME) + "007,2024-01-31,about 5\n", "row 62: column 'y' holds 'about 5'"),
        (csv(FRAME) + "007,2024-01-02,5\n", "duplicate rows for series '007' at 2024-01-02"),
        ("ds,y\n2024-01-01,1,5\n2024-01-02,2,5\n", "decimal comma"),
        ("ds,y,y\n2024-01-01,1,5\n", "two columns named 'y'"),
        (csv(FRAME.drop(columns="y")), "no column of numbers"),
        (csv(FRAME.rename(columns={"y": "a"}).assign(b=1)), "--target-col"),
        (csv(FRAME[FRAME.index % 3 > 0].sample(frac=0.8, random_state=0)), "--gaps zero"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(run, tmp_path, contents, message):
    (tmp_path / "out.csv").write_text("kept")
    code, output, messages = run(contents, "-o", "out.csv")
    assert (code, output, messages.count("\n"), (tmp_path / "out.csv").read_text()) == (2, "", 1, "kept")
    assert message in messages


def test_a_wide_file_loses_no_series_silently(run):
    named_like_an_id = WIDE.set_axis(["ds", "web", "store"], axis=1).assign(store=np.arange(30) % 3)
    assert set(parse(run(csv(named_like_an_id))[1]).unique_id) == {"web", "store"}
    assert "not using 'x'" in run(csv(WIDE.set_axis(["ds", "x", "y"], axis=1)))[2]


def test_an_output_never_replaces_the_input(run):
    assert run(csv(FRAME), "-o", "./in.csv")[0] == 2


@pytest.mark.parametrize("header", ["", "sales\n"])
def test_a_bare_column_of_numbers(run, header):
    output = run(header + "1\n2\n\n4\n5\n6\n")[1]
    forecast = pd.read_csv(io.StringIO(output))
    assert forecast.ds.tolist() == [7, 8, 9]
    assert forecast["ESRNN"].tolist() == esrnn.forecast([1, 2, None, 4, 5, 6], 3).mean.tolist()


def test_a_formula_stays_text(run):
    assert set(parse(run(csv(FRAME.replace({"007": "=SUM(A1)", "Zürich": "-5"})))[1]).unique_id) == {"'=SUM(A1)", "-5"}


def test_parquet_regressors_a_plot_and_a_saved_model(run, tmp_path):
    train, test = split(sales(3, 60), 3)
    train.to_parquet(tmp_path / "in.parquet"), test.to_csv(tmp_path / "future.csv", index=False)
    shared = ["--future", "future.csv", "--level", "80", "97.5"]
    command = ("forecast", "in.parquet", "--horizon", "3", "--regressors", "promo", "price", *shared)
    assert run("", "-o", "out.parquet", "--plot", "plot.png", "--save", "model", command=command)[:2] == (0, "")
    expected = esrnn.forecast(train, 3, regressors=["promo", "price"], X_df=test, level=[80, 97.5])
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    reused = parse(run(csv(train), command=("forecast", "in.csv", "--model", "model", *shared))[1])
    for result in (pd.read_parquet(tmp_path / "out.parquet"), reused):
        pd.testing.assert_frame_equal(result, expected, check_exact=True, check_dtype=False)
    assert "seed=0" in run(csv(train), "--seed", "4", command=("forecast", "in.csv", "--model", "model", *shared))[2]


def test_backtest(run):
    frame = long(seasonal(6, 90))
    output = run(csv(frame), command=("backtest", "in.csv", "--horizon", "6", "--windows", "2"))[1]
    smape = {line[:14].strip(): float(line[14:].split()[0]) for line in output.splitlines()[1:]}
    result = esrnn.ESRNN(6).cross_validation(frame, n_windows=2)
    assert smape["ESRNN"] == pytest.approx(
        200 * ((result.y - result.ESRNN).abs() / (result.y + result.ESRNN)).mean(), abs=1e-3
    )
    assert smape["backbone"] < smape["seasonal naive"]


def test_detect(run, tmp_path):
    frame = long(seasonal(1, 900, 24), pd.date_range("2024", periods=900, freq="h")).drop(index=range(300, 310))
    frame.loc[700, "y"] *= 2
    code, output, _ = run(csv(frame), command=("detect", "in.csv", "--plot", "plot.png"))
    result = parse(output).set_index(frame.index)
    assert (code, result.score.idxmax(), result.anomaly[700]) == (0, 700, True)
    assert result.anomaly.mean() < 0.03 and result.score[:24].isna().all() and (tmp_path / "plot.png").exists()


def test_detect_takes_repeated_times_and_all_its_options(run):
    frame = long(seasonal(1, 300, 24), pd.date_range("2024", periods=300, freq="h"))[["ds", "y"]]
    frame, options = pd.concat([frame, frame[100:103]]), "--alpha 0.02 --window 200 --season-length 24 --freq h"
    output = run(csv(frame), *options.split(), "--gaps", "missing", command=("detect", "in.csv"))[1]
    expected = esrnn.detect(frame, alpha=0.02, window=200, season_length=24)
    pd.testing.assert_frame_equal(parse(output), expected)


def test_the_demo_runs_as_a_module(tmp_path):
    command = [sys.executable, "-m", "esrnn", "demo"]
    output = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path).stdout
    ours, plain, naive = (float(line.split()[-2]) for line in output.splitlines()[2:5])
    assert ours < plain and ours < 0.8 * naive and (tmp_path / "esrnn-demo.png").read_bytes().startswith(b"\x89PNG")


def test_importing_loads_no_frame_library():
    script = (
        "import sys, esrnn; esrnn.forecast([1, 2, 3], 1); print({'pandas', 'narwhals', 'polars'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_no_result_overwrites_a_column_of_the_file(tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    pd.DataFrame({"ds": range(30), "score": np.arange(30.0)}).to_csv(source, index=False)
    options = [str(source), "--target-col", "score", "-o", str(output)]
    assert main(["detect", *options]) == 0
    assert list(pd.read_csv(output))[:3] == ["ds", "score", "score_"] and pd.read_csv(output).score[29] == 29
    assert main(["forecast", *options, "-H", "1", "--alias", "DS"]) == 0
    assert pd.read_csv(output).round().to_dict("list") == {"ds": [30], "DS": [30.0]}
