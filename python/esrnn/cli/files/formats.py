"""Which kind of file a name stands for, and opening one."""

import argparse
import os
from pathlib import Path

from esrnn.cli.files.header import sheet_of
from esrnn.cli.files.sheet import Sheet
from esrnn.cli.files.text import read_text
from esrnn.cli.files.workbook import read_workbook
from esrnn.errors import DataError

MAX_FILE_BYTES = 64 * 2**30
PARQUET, WORKBOOKS = (".parquet", ".pq"), (".xlsx", ".xlsm")
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")


def read_sheet(path: str, args: argparse.Namespace, threads: int | None, sheet_option: str = "sheet") -> Sheet:
    """`sheet_option` is the argument that names the sheet of a workbook."""
    if (size := os.stat(path).st_size) > MAX_FILE_BYTES:
        raise DataError(f"{path} has {size} bytes, over the limit of {MAX_FILE_BYTES >> 30} GiB; use Dask from Python")
    suffix, wanted, option = (
        Path(path).suffix.lower(),
        getattr(args, sheet_option),
        "--" + sheet_option.replace("_", "-"),
    )
    if suffix in WORKBOOKS:
        return sheet_of(path, read_workbook(path, wanted, option, threads), None)
    if suffix in _OTHER_WORKBOOKS:
        raise DataError(f"cannot read {path}: save it as .xlsx or CSV")
    if wanted is not None:
        raise ValueError(f"{option} names a sheet, but {path} is no .xlsx workbook")
    if suffix in PARQUET or os.path.isdir(path):
        from esrnn.cli.files.parquet import read_parquet

        return read_parquet(path, threads)
    return sheet_of(path, *read_text(path, args, threads))
