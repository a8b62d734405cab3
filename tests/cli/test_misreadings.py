"""Files that a careless reader forecasts wrongly, or refuses for a wrong reason."""

import gzip
import io
import tempfile

import dask.dataframe as dd
import esrnn
import numpy as np
import pandas as pd
import pytest
from commands import assert_gives, csv, parse
from helpers import long, seasonal

ONE = long(seasonal(1, 40).round(1), pd.date_range("2021-01-31", periods=40, freq="ME")).drop(columns="unique_id")
MANY = csv(long(seasonal(300, 10).round())).splitlines()


@pytest.mark.parametrize("lines", [[2500], [2500, 2700], [5], [3000]])
def test_a_stray_quote_is_refused_with_its_line(run, lines):
    code, _, messages = run("\n".join('"' * (at in lines) + line for at, line in enumerate(MANY)))
    assert code == 2 and f"line {lines[0] + 1} opens a quote" in messages


def test_a_late_bad_row_is_one_line(run):
    code, _, messages = run("\n".join([*MANY[:2600], "", "s259,2015-11-01,4,5", *MANY[2600:]]))
    assert (code, messages.count("\n")) == (2, 1) and "row 2602" in messages


def test_a_note_may_have_several_lines(run):
    assert_gives(run(csv(ONE.assign(note=['rain,\n"heavy"', ""] * 20))), esrnn.forecast(ONE, 3))


@pytest.mark.parametrize("header", ["", "Umsatz\n"])
@pytest.mark.parametrize("options", [[], ["--decimal", ","]])
def test_one_column_of_decimal_commas(run, header, options):
    output = run(header + "\n".join(f"{value}".replace(".", ",") for value in ONE.y), *options)[1]
    assert pd.read_csv(io.StringIO(output)).ESRNN.tolist() == pytest.approx(
        esrnn.forecast(ONE.assign(ds=ONE.index + 1), 3).ESRNN
    )


@pytest.mark.parametrize("separator", ["\t", "|", ";"])
def test_a_point_that_may_group_thousands_is_a_doubt(run, separator):
    frame = ONE.assign(y=np.resize([950.0, 1107.0, 1020.0], 40))
    text = csv(
        frame.assign(y=frame.y.map("{:,.0f}".format).str.replace(",", ".")), sep=separator, date_format="%d.%m.%Y"
    )
    assert "--decimal" in run(text)[2]
    assert_gives(run(text, "--decimal", ","), esrnn.forecast(frame, 3))


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns"])
def test_offsets_that_follow_daylight_saving_keep_the_local_phase(run, zone):
    times = pd.date_range("2024-03-01", "2024-04-02 23:00", freq="h", tz=zone)
    frame = pd.DataFrame({"ds": times, "y": 10.0 + 50 * (times.hour == 8)})
    result = pd.read_csv(io.StringIO(run(csv(frame), "-H", "24")[1]))
    assert result.ds[result.ESRNN.idxmax()] == str(pd.Timestamp("2024-04-03 08:00", tz=zone))
    result = esrnn.forecast(frame.astype({"ds": str}), 24)
    assert result.ds[result.ESRNN.idxmax()] == pd.Timestamp("2024-04-03 08:00", tz=zone)


@pytest.mark.parametrize(("first", "last"), [("1960-01", "2018-04"), ("1949-01", "1960-12"), ("2015-01", "2020-01")])
def test_years_of_two_digits_follow_each_other(run, first, last):
    times = pd.date_range(first, last, freq="MS")
    frame = long(seasonal(1, len(times)).round(), times).drop(columns="unique_id")
    assert_gives(run(csv(frame, date_format="%d-%b-%y")), esrnn.forecast(frame, 3))


def test_a_year_of_two_digits_that_may_come_first_is_a_doubt(run):
    frame = ONE.assign(ds=pd.date_range("2024-01-01", periods=40))
    assert "--date-format %y-%m-%d" in run(csv(frame, date_format="%y-%m-%d"))[2]
    assert_gives(run(csv(frame, date_format="%d-%m-%y")), esrnn.forecast(frame, 3))


def test_a_guessed_column_is_named(run):
    frame = pd.DataFrame({"store": "a", "date": ONE.ds, "revenue": ONE.y, "count": 3})
    code, _, messages = run(csv(pd.concat([frame, frame.assign(store="b")])))
    assert (code, messages.count("\n")) == (0, 1)
    assert "'count' as the values" in messages and "not using 'revenue'" in messages
    assert run(csv(ONE))[2] == ""


@pytest.mark.parametrize("clock", ["%H:%M", "%I:%M:%S %p", "%-H"])
def test_a_date_and_a_time_in_two_columns(run, clock):
    frame = long(seasonal(1, 96, 24).round(), pd.date_range("2024-01-20", periods=96, freq="h"))[["ds", "y"]]
    apart = {"Date": frame.ds.dt.strftime("%d/%m/%Y"), "Time" if ":" in clock else "Hour": frame.ds.dt.strftime(clock)}
    assert_gives(run(csv(pd.DataFrame(apart).assign(load=frame.y))), esrnn.forecast(frame, 3))


@pytest.mark.parametrize("spelling", ["%G%V", "%G-W%V", "%G-%V", "KW %V/%G"])
def test_weeks_go_on_into_the_next_year(run, spelling):
    frame = ONE.assign(ds=pd.date_range(end="2023-12-25", periods=40, freq="W-MON"))
    result, expected = (
        pd.read_csv(io.StringIO(run(csv(frame, date_format=spelling))[1]), dtype=str),
        esrnn.forecast(frame, 3),
    )
    assert result.ds.tolist() == expected.ds.dt.strftime(spelling).tolist()
    assert result.ESRNN.astype(float).tolist() == expected.ESRNN.tolist()


def test_a_year_and_a_month_in_two_columns(run):
    frame = ONE.assign(ds=ONE.ds - pd.offsets.MonthBegin())
    assert_gives(
        run(csv(pd.DataFrame({"Year": frame.ds.dt.year, "Month": frame.ds.dt.month, "n": frame.y}))),
        esrnn.forecast(frame, 3),
    )


def test_parquet_is_read_as_pandas_reads_it(shell):
    starts = ONE.assign(ds=ONE.ds - pd.offsets.MonthBegin())
    ONE.assign(ds=ONE.ds.dt.to_period("M")).to_parquet("periods.parquet")
    assert_gives(shell("forecast periods.parquet -H 3"), esrnn.forecast(starts, 3))
    ONE[["y"]].set_index(pd.RangeIndex(1980, 2020, name="year")).to_parquet("range.parquet")
    assert pd.read_csv(io.StringIO(shell("forecast range.parquet -H 2")[1])).ds.tolist() == [2020, 2021]
    dd.from_pandas(ONE.rename(columns={"y": "load"}), npartitions=1).to_parquet("folder")
    for path in ("folder", "folder/part.0.parquet"):
        assert_gives(shell(f"forecast {path} -H 3"), esrnn.forecast(ONE, 3))


def test_an_output_has_the_format_of_its_name(run, shell, tmp_path):
    (tmp_path / "in.csv.GZ").write_bytes(gzip.compress(csv(ONE).encode()))
    for name, read in {"a.xlsx": pd.read_excel, "b.csv.gz": lambda path: pd.read_csv(path, parse_dates=["ds"])}.items():
        assert shell(f"forecast in.csv.GZ -H 3 -o {name}")[0] == 0
        pd.testing.assert_frame_equal(read(name), esrnn.forecast(ONE, 3), check_dtype=False)
    assert ".xlsx" in run(csv(ONE), "-o", "out.json")[2] and not (tmp_path / "out.json").exists()


def test_commas_in_ids_and_names_among_semicolons(run):
    frame = long(seasonal(2, 30).round(1)).replace({"s000": "Smith, J., 1", "s001": "Wu, K., 2"})
    for decimal in ".,":
        saved = csv(frame.rename(columns={"y": "Sales, net, EUR"}), sep=";", decimal=decimal)
        assert_gives(run(saved), esrnn.forecast(frame, 3))


@pytest.mark.parametrize("spelling", ["−{}", "({})", "{}-", "-${}", "({} €)"])
def test_negative_numbers(run, spelling):
    frame = ONE.assign(y=(ONE.y - ONE.y.mean()).round(1))
    spelled = frame.assign(y=[spelling.format(-value) if value < 0 else value for value in frame.y])
    assert_gives(run(csv(spelled)), esrnn.forecast(frame, 3))


def test_two_currencies_in_a_column_are_refused(run):
    assert "row 3" in run("ds,y\n2024-01-01,$5\n2024-01-02,€6\n2024-01-03,$7\n")[2]


def test_a_folder_named_like_a_partition(shell, tmp_path, monkeypatch):
    (tmp_path / "job=17").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "job=17"))
    ONE.to_csv("job=17/in.csv", index=False), ONE.to_parquet("job=17/in.parquet")
    for name in ("in.csv", "in.parquet"):
        assert_gives(shell(f"forecast job=17/{name} -H 3"), esrnn.forecast(ONE, 3))


def test_rows_that_are_left_out_or_short_are_named(run):
    lines = csv(ONE).splitlines()
    _, output, messages = run(
        "\n".join(["Sales", lines[0], ",kg", *lines[1:9], lines[9][:10], *lines[10:], "Source: ledger"])
    )
    assert "row 1 ('Sales'), 3 ('kg'), 44 ('Source: ledger')" in messages and "1 rows, from row 12" in messages
    assert parse(output).ESRNN.tolist() == esrnn.forecast(ONE.assign(y=ONE.y.mask(ONE.index == 8)), 3).ESRNN.tolist()
