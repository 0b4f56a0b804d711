"""The benchmark's figure: a panel for each task, with each method's curve and its score."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..benchmark.results import Curve
from ..benchmark.standings import ALL_TASKS, Standing, Standings
from ..benchmark.tasks import OPPONENT, TASKS
from ..evaluation.statistics import mean_interval
from .figures import GREY, Plot, color_and_dash, show_percentages, style_over_turns

_PANEL_INCHES = (2.9, 2.4)
_LONE_PANEL_INCHES = (5.0, 3.2)
_MOST_COLUMNS = 3
_FOOTER_INCHES = 1.0
_CHARACTERS_AN_INCH = 15
# The scores stand side by side beyond the curves' end. These are shares of a task's turns.
_FIRST_SCORE_AT = 1.12
_SCORES_APART = 0.035


def draw_standings(standings: Standings, only_task: str | None = None) -> Plot:
    """The panels above one legend. A method has the same colour in all of them."""
    by_task = {task: rows for task, rows in standings.by_task.items() if task != ALL_TASKS}
    names = dict.fromkeys(row.name for rows in by_task.values() for row in rows if row.entry)
    styles = {name: color_and_dash(index) for index, name in enumerate(names)}
    if only_task:
        by_task = {only_task: by_task[only_task]}

    columns = min(len(by_task), _MOST_COLUMNS)
    lines = math.ceil(len(by_task) / columns)
    width, height = _PANEL_INCHES if len(by_task) > 1 else _LONE_PANEL_INCHES
    figure = Plot((width * columns, height * lines + _FOOTER_INCHES), layout="constrained")
    marks: dict[str, Any] = {}
    for place, (task, rows) in enumerate(by_task.items()):
        axes = figure.add_subplot(lines, columns, place + 1)
        marks |= _draw_task(axes, task, rows, styles)
        if place % columns == 0:
            axes.set_ylabel(f"wins against {OPPONENT}", color=GREY)
    caption = _caption([row for rows in by_task.values() for row in rows])
    wrapped = textwrap.fill(caption, int(_CHARACTERS_AN_INCH * width * columns))
    figure.suptitle(wrapped, fontsize="small", color=GREY, parse_math=False)
    figure.add_legend(marks, columns=2 + columns)
    return figure


def _caption(rows: list[Standing]) -> str:
    scores = "Diamonds: scores on the test deals. Bars and bands are 95% intervals over seeds."
    deals = dict.fromkeys(row.entry.curve.deals for row in rows if row.entry and row.entry.curve)
    return f"Curves: {'; '.join(deals)}. {scores}" if deals else scores


def _draw_task(
    axes: Axes, task: str, rows: list[Standing], styles: dict[str, tuple[str, str]]
) -> dict[str, Any]:
    """Draw one panel. Returns the marks for a legend, by their labels."""
    marks = {}
    share = _FIRST_SCORE_AT
    for row in rows:
        if row.entry is None:
            _draw_player(axes, row)
            continue
        color, dash = styles[row.name]
        if row.entry.curve:
            _draw_curve(axes, row.entry.curve, color, dash, is_own=row.kind == "yours")
        turns = share * TASKS[task].turns
        (marks[row.name],) = axes.plot(
            turns, row.win_rate, "D", color=color, ls=dash, ms=4, clip_on=False
        )
        if row.win_rate_ci:
            axes.vlines(turns, *row.win_rate_ci, color=color, lw=1)
        share += _SCORES_APART
    axes.set_title(task, fontsize="medium")
    show_percentages(axes)
    style_over_turns(axes)
    axes.set_xticks(np.linspace(0, TASKS[task].turns, 3))
    axes.set_xlim(right=share * TASKS[task].turns)
    axes.set_ylim(bottom=0, top=axes.get_ylim()[1] + 0.03)  # there is room for a player's name
    return marks


def _draw_curve(axes: Axes, curve: Curve, color: str, dash: str, is_own: bool) -> None:
    win_rates = np.array(curve.win_rates)
    style: dict[str, Any] = {"lw": 2.2, "zorder": 3} if is_own else {"lw": 1.2}
    axes.plot(curve.turns, win_rates.mean(axis=0), color=color, ls=dash, **style)
    if len(win_rates) > 1:
        lows, highs = np.transpose([mean_interval(seeds, 0.0, 1.0) for seeds in win_rates.T])
        axes.fill_between(curve.turns, lows, highs, color=color, alpha=0.15, linewidth=0)


def _draw_player(axes: Axes, row: Standing) -> None:
    axes.axhline(row.win_rate, color=GREY, lw=0.8, ls="dotted")
    axes.annotate(
        row.name,
        xy=(0, row.win_rate),
        xytext=(2, 2),
        textcoords="offset points",
        color=GREY,
        fontsize="x-small",
    )
