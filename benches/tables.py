"""Timing, and tables in Markdown."""

import time


def seconds(work, repeats=3):
    """The best wall time of a few runs."""
    best = float("inf")
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        best = min(best, time.perf_counter() - started)
    return best


def duration(value):
    unit, size = next((pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if value >= pair[1]), ("ns", 1e-9))
    return f"{value / size:.3g} {unit}" if value < 999.5 * size else f"{value / size:.0f} {unit}"


def against(ours, theirs):
    """Three cells: our time, the peer's, and their ratio."""
    ratio = theirs / ours
    return duration(ours), duration(theirs), f"{ratio:.1f}×" if ratio < 100 else f"{ratio:.0f}×"


def table(title, headings, rows):
    print(f"\n{title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)
