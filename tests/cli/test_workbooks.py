import zipfile

import esrnn
import openpyxl
import pandas as pd
import pytest
from commands import assert_gives, csv
from helpers import long, seasonal, shops

FRAME = long(seasonal(2, 30).round(3))


def test_one_of_several_sheets_is_chosen_by_name_or_number(shell):
    with pd.ExcelWriter("book.xlsx") as book:
        FRAME[:5].to_excel(book, sheet_name="Old", index=False)
        FRAME.to_excel(book, sheet_name="Sales", index=False, startrow=3, startcol=2)
    assert "['Old', 'Sales']; choose one with --sheet" in shell("forecast book.xlsx -H 3")[2]
    assert "no sheet 'x'" in shell("forecast book.xlsx -H 3 --sheet x")[2]
    for sheet in ("sales", "2"):
        assert_gives(shell(f"forecast book.xlsx -H 3 --sheet {sheet}"), esrnn.forecast(FRAME, 3))


def test_merged_ids_and_periods_across(shell):
    frame = shops(30).astype({"store": str})
    frame.pivot(index=["store", "item"], columns="ds", values="y").rename_axis(columns=None).to_excel("book.xlsx")
    assert shell("forecast book.xlsx -H 3 -o out.parquet")[0] == 0
    expected = esrnn.forecast(frame, 3, id_col=["store", "item"])
    assert pd.read_parquet("out.parquet").astype({"ds": expected.ds.dtype}).equals(expected)


@pytest.mark.parametrize(("cell", "message"), [("#DIV/0!", "#DIV/0!"), ("=C2*2", "never calculated")])
def test_a_cell_without_a_value_is_refused(shell, cell, message):
    FRAME.assign(y=FRAME.y.astype(object).mask(FRAME.index == 7, cell)).to_excel(
        "book.xlsx", index=False, engine="openpyxl"
    )
    messages = shell("forecast book.xlsx -H 3")[2]
    assert "row 9" in messages and message in messages


def test_text_stays_text_and_dates_are_dates(run):
    assert run(csv(FRAME.replace({"s000": "=1+1", "s001": "007"})), "-o", "out.xlsx", "--alias", "=A1")[0] == 0
    header, *rows = openpyxl.load_workbook("out.xlsx").active.rows
    assert [(cell.value, cell.data_type) for cell in (header[2], rows[0][0], rows[3][0])] == [
        ("=A1", "s"),
        ("007", "s"),
        ("=1+1", "s"),
    ]
    assert (rows[0][1].value, rows[0][2].data_type) == (pd.Timestamp("2017-07-01"), "n")


def test_more_rows_than_a_sheet_holds_are_refused(run):
    assert "a sheet holds 1048575 rows" in run(csv(long(seasonal(60, 5))), "-H", "20000", "-o", "out.xlsx")[2]


def test_a_workbook_that_unpacks_too_far_is_refused(shell):
    FRAME.to_excel("book.xlsx", index=False)
    with zipfile.ZipFile("book.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(2**20))
        archive.getinfo("xl/padding.xml").file_size = 2**30
    assert "over the limit of 1 GiB" in shell("forecast book.xlsx -H 3")[2]
    with zipfile.ZipFile("book.xlsx", "a") as archive:
        archive.getinfo("xl/padding.xml").file_size, archive.comment = 10, b"understated"
    assert "damaged" in shell("forecast book.xlsx -H 3")[2]


def test_a_far_cell_costs_no_memory(shell):
    book = openpyxl.Workbook()
    for row in FRAME.T.reset_index().T.to_numpy().tolist():
        book.active.append(row)
    book.active["XFD1048576"] = "x"
    book.save("book.xlsx")
    assert "row 1048576" in shell("forecast book.xlsx -H 3")[2]
