"""Tables as the command reads and writes them."""

import io

import pandas as pd


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def parse(text):
    return pd.read_csv(io.StringIO(text), dtype={"unique_id": str}, parse_dates=["ds"], float_precision="round_trip")


def assert_gives(result, expected):
    code, output, messages = result
    assert code == 0, messages
    pd.testing.assert_frame_equal(parse(output), expected, check_exact=True, check_dtype=False)
