"""Any table, in any form that people save it in, gives the clean table's forecast or names its doubt."""

import csv
import io
import re
from pathlib import Path

import esrnn
import numpy as np
import openpyxl
import pandas as pd
import pytest
from commands import parse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

NAMES = ["007", "Zürich, West", 'the "big" one', "a;b", "NA"]
DATES = [
    "%Y-%m-%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%Y%m%d",
    "%Y-%m-%d %H:%M:%S",
    "%d/%m/%y",
]
NUMBERS = {
    "plain": {},
    "commas": {"_": ","},
    "spaces": {"_": " "},
    "German": {"_": ".", ".": ","},
    "French": {".": ","},
}
TITLES = [[], [["Sales report"], []], [["Exported", "2024-05-06"], ["by", "accounts"], []]]
QUICK = ["--corrector", "none"]
many = settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def tables(draw):
    ids = sorted(draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=4, unique=True)))
    start, freq = draw(st.sampled_from(["1998-11-01", "2023-12-20"])), draw(st.sampled_from(["D", "W-MON", "MS", "QE"]))
    times = pd.date_range(start, periods=draw(st.integers(6, 30)), freq=freq)
    size, decimals = draw(st.sampled_from([5, 900, 70_000])), draw(st.integers(0, 3))
    values = np.random.default_rng(draw(st.integers(0, 99))).normal(size, size / 3, (len(ids), len(times)))
    return pd.DataFrame(values.round(decimals), ids, times), decimals


@st.composite
def saved(draw):
    """A table of series × times, its rows as they are saved, and how to write them."""
    (table, decimals), is_workbook = draw(tables()), draw(st.booleans())
    dates, marks = (
        draw(st.sampled_from(DATES)),
        str.maketrans({"_": ""} | NUMBERS[draw(st.sampled_from(list(NUMBERS)))]),
    )
    is_typed = is_workbook and draw(st.booleans())
    times = [time.to_pydatetime() if is_typed else time.strftime(dates) for time in table]
    cells = (
        table.map(lambda value: value if is_typed else f"{value:_.{decimals}f}".translate(marks)).to_numpy().tolist()
    )
    id_name, time_name = draw(st.sampled_from([("unique_id", "ds"), ("SKU", "Date"), ("Laden", "Tag")]))
    rows = draw(
        st.sampled_from(
            [
                [[id_name, time_name, "Umsatz"]]
                + [
                    [name, *pair]
                    for name, own in zip(table.index, cells, strict=True)
                    for pair in zip(times, own, strict=True)
                ],
                [[time_name, *table.index], *map(list, zip(times, *cells, strict=True))],
                [[id_name, *times], *([name, *own] for name, own in zip(table.index, cells, strict=True))],
            ]
        )
    )
    dialect = {
        "delimiter": draw(st.sampled_from(",;\t|")),
        "quoting": draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    }
    return table, draw(st.sampled_from(TITLES)), rows, None if is_workbook else dialect


def as_text(rows, dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def write(rows, dialect):
    if dialect:
        Path("table.csv").write_text(as_text(rows, dialect), "utf-8", newline="")
        return "table.csv"
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("table.xlsx")
    return "table.xlsx"


def ids_of(output):
    return [row[0] for row in csv.reader(io.StringIO(output))][1:]


@many
@given(saved())
def test_a_saved_table_gives_the_clean_forecast_or_names_its_doubt(run, saved):
    table, title, rows, dialect = saved
    code, output, messages = run("", *QUICK, command=("forecast", write(title + rows, dialect), "-H", "2"))
    if code:
        assert re.search("is ambiguous: .* --date-format|thousands or decimals; pass --decimal", messages), messages
        return
    clean = table.rename_axis(index="unique_id", columns="ds").stack().rename("y").reset_index()
    expected, result = esrnn.forecast(clean, 2, corrector="none"), parse(output)
    assert ids_of(output) == expected.unique_id.tolist() and result.ds.tolist() == expected.ds.tolist()
    assert result.ESRNN.tolist() == expected.ESRNN.tolist() or "if it groups thousands, pass --decimal" in messages


DAMAGES = [
    lambda line, at: line[:at],
    lambda line, at: line[at + 1 :],
    lambda line, at: line[:at] + '"' + line[at:],
    lambda line, at: line[:at] + line[at + 1 :],
    lambda line, at: line[:at] + "\n" + line[at:],
    lambda line, at: line[:at] + ",;\t|" + line[at:],
    lambda line, at: line + line,
    lambda line, at: "lost in transfer",
]


@pytest.mark.filterwarnings("always")
@many
@given(saved().filter(lambda saved: saved[3]), st.sampled_from(DAMAGES), st.data())
def test_damaging_one_row_never_changes_the_number_of_series_silently(run, saved, damage, data):
    table, _, rows, dialect = saved
    lines = as_text(rows, dialect).splitlines()
    before = run("\n".join(lines), *QUICK)
    at = data.draw(st.integers(1, len(lines) - 1))
    lines[at] = damage(lines[at], data.draw(st.integers(1, len(lines[at]) - 2)))
    code, output, messages = run("\n".join(lines), *QUICK)
    assert code == 2 or len(set(ids_of(output))) == len(table) or messages not in ("", before[2])
