"""Standings as tables: for the terminal, for pages, for spreadsheets and for papers."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from ..text import exports
from ..text.columns import aligned
from .standings import ALL_TASKS, Interval, Standing, Standings
from .tasks import OPPONENT, TASKS

LEGEND = (
    "Scores on the test deals, as means over seeds with Student's 95% intervals. A verdict is "
    "Welch's test of a row's win rate against the baseline's, corrected for the tests in its "
    "table. Rows without seeds are fixed players, with intervals over the deals."
)
_TERMINAL_COLUMNS = 100
_MARGIN_COLUMN = 3
_SIGNED_NUMBER = re.compile(r"[-+][0-9.]+")


def title(task: str) -> str:
    if task == ALL_TASKS:
        return f"{task}: interquartile mean, with a stratified bootstrap interval"
    return f"{task}: wins against {OPPONENT}, points against {TASKS[task].reference_player}"


def table(rows: list[Standing]) -> list[list[str]]:
    """A header, and each row's scores and verdict. Every output takes its digits from here."""
    if rows[0].task == ALL_TASKS:
        cells = [[row.name, str(row.seeds), _win_rate(row)] for row in rows]
        return [["method", "seeds", "wins, %"], *cells]
    cells = [
        [row.name, str(row.seeds or ""), _win_rate(row), _margin(row), row.verdict or ""]
        for row in rows
    ]
    return [["method", "seeds", "wins, %", "points a game", "verdict"], *cells]


def wide_table(rows: list[Standing]) -> list[list[str]]:
    """`table`, with the tests and the times for which a terminal and a paper have no room."""
    header, *lines = table(rows)
    if rows[0].task == ALL_TASKS:
        return [header, *lines]
    for row, line in zip(rows, lines, strict=True):
        line.append(str(row.difference.times(100)) if row.difference else "")
        line.append("" if row.seconds is None else f"{row.seconds:,.0f}")
    return [[*header, "its wins less the baseline's", "seconds a seed"], *lines]


def as_text(standings: Standings) -> str:
    lines = []
    for task, rows in standings.by_task.items():
        lines += [title(task), *_fitted_to_terminal(rows), ""]
    return "\n".join([*lines, textwrap.fill(LEGEND, _TERMINAL_COLUMNS)])


def as_csv(standings: Standings) -> str:
    return exports.csv_text([dict(_with_ends(row)) for row in standings.to_list()])


def as_latex(standings: Standings) -> str:
    """A `tabular` for each task, so that a page may break between them."""
    tabulars = [_tabular(task, rows) for task, rows in standings.by_task.items()]
    return "{\\small\\noindent\n" + "\\par\\bigskip\\noindent\n".join(tabulars) + "\\par}\n"


def _win_rate(row: Standing) -> str:
    return _with_interval(row.win_rate, row.win_rate_ci, "z.1f", factor=100)


def _margin(row: Standing) -> str:
    return "" if row.margin is None else _with_interval(row.margin, row.margin_ci, "+z.1f")


def _with_interval(mean: float, interval: Interval | None, form: str, factor: int = 1) -> str:
    if interval is None:
        return f"{factor * mean:{form}}"
    low, high = interval
    return f"{factor * mean:{form}} ({factor * low:{form}} to {factor * high:{form}})"


def _fitted_to_terminal(rows: list[Standing]) -> list[str]:
    """The table's lines. If they are too wide, numbers stand for the user's methods."""
    lines = aligned(table(rows))
    if max(map(len, lines)) <= _TERMINAL_COLUMNS:
        return lines
    names = [row.name for row in rows if row.kind == "yours"]
    numbers = {name: f"#{number}" for number, name in enumerate(names, 1)}
    key = [f"{number} is {name}" for name, number in numbers.items()]
    return [*aligned(table([_renamed(row, numbers) for row in rows])), *key]


def _renamed(row: Standing, new_names: dict[str, str]) -> Standing:
    subject, _, judgement = (row.verdict or "").rpartition(" is ")
    if subject in new_names:
        row = replace(row, verdict=f"{new_names[subject]} is {judgement}")
    return replace(row, name=new_names.get(row.name, row.name))


def _with_ends(row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A row's values by the names of their columns, where an interval takes two."""
    for name, value in row.items():
        if name.endswith("_ci"):
            low, high = value or (None, None)
            yield name.replace("_ci", "_low"), low
            yield name.replace("_ci", "_high"), high
        else:
            yield name, value


def _tabular(task: str, rows: list[Standing]) -> str:
    header, *lines = ([exports.latex_text(cell) for cell in line] for line in table(rows))
    if task != ALL_TASKS:
        for line in lines:  # outside a formula, a minus sign would be set as a hyphen
            line[_MARGIN_COLUMN] = _SIGNED_NUMBER.sub(r"$\g<0>$", line[_MARGIN_COLUMN])
    blocks = [[exports.latex_heading(title(task), len(header)), exports.latex_row(header)]]
    for _, alike in groupby(zip(rows, lines, strict=True), key=lambda pair: pair[0].kind):
        blocks.append([exports.latex_row(line) for _, line in alike])
    return exports.latex_tabular(len(header), blocks)
