"""Tables as CSV and as LaTeX, in which a user's text never runs as a formula or a command."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@")
_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
        "\r": " ",
    }
)


def value_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def csv_text(records: Sequence[dict[str, Any]]) -> str:
    """A header from the first record's keys, and a row for each record."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_csv_cell(name) for name in records[0])
    for record in records:
        writer.writerow(_csv_cell(value) for value in record.values())
    return text.getvalue()


def _csv_cell(value: Any) -> Any:
    """Text that starts like a formula gets an apostrophe, so that a spreadsheet does not run it."""
    if value is None or isinstance(value, int | float):
        return value
    text = value_text(value)
    return f"'{text}" if text[:1].isspace() or text.startswith(_FORMULA_STARTS) else text


def latex_text(text: str) -> str:
    return text.translate(_LATEX)


def latex_row(cells: Iterable[str]) -> str:
    """A row from cells that are already LaTeX.

    The braces keep a leading [ or * from being read as part of the line break before it.
    """
    first, *others = cells
    return " & ".join([f"{{{first}}}", *others]) + r" \\"


def latex_heading(text: str, columns: int) -> str:
    return rf"\multicolumn{{{columns}}}{{l}}{{\emph{{{latex_text(text)}}}}} \\"


def latex_tabular(columns: int, blocks: Iterable[list[str]]) -> str:
    """A `tabular` that needs no package, with a rule around each block of lines."""
    lines = [rf"\begin{{tabular}}{{{'l' * columns}}}", r"\hline"]
    for block in blocks:
        lines += [*block, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])
