"""Pieces of a self-contained HTML page. Every text is escaped here, and the page may run and fetch nothing."""

import base64
import io
import warnings
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from esrnn._extras import require

_matplotlib = require("matplotlib", "plot")
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
h1, p, td { overflow-wrap: anywhere } h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd }
img { width: 100%; margin: .5rem 0 } .table { overflow-x: auto } table { border-collapse: collapse; margin: .5rem 0 }
th, td { padding: .25rem .8rem; border-bottom: 1px solid #eee; text-align: left } td { min-width: 8rem }
.number { text-align: right; font-variant-numeric: tabular-nums; min-width: 0; overflow-wrap: normal }
"""
_LONGEST_CELL = 200


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 or isinstance(value, int) else f"{value:.3g}"


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    body = [list(row) for row in rows]
    is_numeric = [not any(isinstance(row[at], str) for row in body) for at in range(len(headings))]

    def line(tag: str, cells: Sequence[Any]) -> str:
        texts = (
            "–" if cell is None else cell[:_LONGEST_CELL] if isinstance(cell, str) else number(cell) for cell in cells
        )
        pairs = zip(texts, is_numeric, strict=True)
        return (
            "<tr>" + "".join(f"<{tag}{' class=number' * own}>{escape(text)}</{tag}>" for text, own in pairs) + "</tr>"
        )

    return f"<div class=table><table>{line('th', headings)}{''.join(line('td', row) for row in body)}</table></div>"


def picture(figure: Any, description: str) -> str:
    """The browser draws its text, so any script shows, even one that matplotlib's font lacks."""
    with _matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "esrnn"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(drawing := io.BytesIO(), format="svg", metadata={"Date": None})
    encoded = base64.b64encode(drawing.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{encoded}">'


def page(title: str, pieces: Iterable[str]) -> str:
    head = (
        f'<meta charset=utf-8><meta http-equiv=Content-Security-Policy content="{_POLICY}">'
        f'<meta name=viewport content="width=device-width"><title>{escape(title)}</title><style>{_STYLE}</style>'
    )
    return "\n".join(
        [f"<!doctype html><html lang=en><head>{head}</head><body><h1>{escape(title)}</h1>", *pieces, "</body></html>"]
    )
