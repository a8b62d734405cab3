"""Time and memory as the input grows, and the time to import."""

from tables import duration, table
from timings.inputs import in_fresh_process

FORECAST = """
import time, esrnn
from timings.inputs import monthly
y = monthly({}, {})
started = time.perf_counter()
esrnn.forecast(y, 12, season_length=12)
result = time.perf_counter() - started
"""
IMPORT = "import time, numpy; started = time.perf_counter(); {}; result = time.perf_counter() - started"


def measure(count, length):
    time, peak = in_fresh_process(FORECAST.format(count, length))
    return f"{count:,} × {length:,}", duration(time), f"{count * length * 8 / 1e6:,.0f} MB", f"{peak / 1e6:,.0f} MB"


def run(_):
    shapes = [(100_000, 100), (1_000_000, 100), (1, 100_000), (1, 1_000_000), (1, 10_000_000)]
    table(
        "Fit and predict, every core",
        ["series × values", "time", "input", "peak memory of the process"],
        (measure(*shape) for shape in shapes),
    )
    rows = (
        (line, duration(min(in_fresh_process(IMPORT.format(line))[0] for _ in range(5))))
        for line in ("import esrnn", "from esrnn import ESRNN")
    )
    table("Import, after NumPy", ["statement", "time"], rows)
