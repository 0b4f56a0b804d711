"""Plots over the turns of training: a metric for each group of runs, or a history's Elo."""

import math
import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from ..benchmark.standings import Standings
from ..checks import suggestion
from ..errors import InputError
from ..training.experiments.comparison import Comparison, compare_runs
from ..training.experiments.groups import Group
from ..training.experiments.history import History
from ..training.runs.run import Run
from .curves import curve_of
from .figures import (
    COLORS,
    GREY,
    LEGEND_ROW_INCHES,
    Plot,
    color_and_dash,
    show_percentages,
    style_over_turns,
)
from .standings_plot import draw_standings

_PANEL_INCHES = (4.6, 3.0)
_OF_A_RUN = ("win_rate", "score", "wagers", "entropy")
_MEASURED = ("win_rate", "margin")  # against an opponent


class Line(NamedTuple):
    group: Group
    color: str
    dash: str

    @classmethod
    def numbered(cls, index: int, group: Group) -> "Line":
        return cls(group, *color_and_dash(index))

    @property
    def label(self) -> str:
        if self.group.is_unfinished:
            return f"{self.group.name} (unfinished)"
        seeds = len(self.group.logs)
        return f"{self.group.name} ({seeds} seeds)" if seeds > 1 else self.group.name


def lines_of(comparison: Comparison) -> list[Line]:
    return [Line.numbered(index, group) for index, group in enumerate(comparison.groups)]


def panels(metric: str, lines: Sequence[Line]) -> dict[str, list[Line]]:
    """The lines that have a metric, by title. Win rates share a plot only if they compare."""
    alike: dict[Any, list[Line]] = {}
    for line in lines:
        if any(metric in log.curves for log in line.group.logs):
            key = line.group.measure if metric in _MEASURED else None
            alike.setdefault(key, []).append(line)
    titles: dict[str, list[Line]] = {}
    for measure, own in alike.items():
        title = own[0].group.setting if measure else ""
        if title in titles:
            opponent, _ = measure
            title += f" ({opponent})"
        titles[title] = own
    return titles


def plot(runs: Run | Comparison | Standings, metrics: Sequence[str]) -> Plot:
    """What the `plot()` of each of these returns."""
    if isinstance(runs, Standings):
        return draw_standings(runs)
    if isinstance(runs, Comparison):
        return learning_curves(runs, metrics or ["win_rate"])
    comparison = compare_runs(runs)
    logged = comparison.groups[0].logs[0].curves
    usual = [metric for metric in _OF_A_RUN if metric in logged] or ["turns_per_second"]
    return learning_curves(comparison, metrics or usual)


def learning_curves(comparison: Comparison, metrics: Sequence[str]) -> Plot:
    """A panel for each metric and setting, above one legend."""
    lines = lines_of(comparison)
    logged = {name for line in lines for log in line.group.logs for name in log.curves}
    if unknown := [metric for metric in metrics if metric not in logged]:
        raise InputError(
            f"no run has logged {unknown[0]!r}.{suggestion(unknown[0], logged)} "
            f"The metrics are {', '.join(sorted(logged))}"
        )
    wanted = [(metric, *panel) for metric in metrics for panel in panels(metric, lines).items()]
    width, height = _PANEL_INCHES
    columns = min(len(wanted), 2)
    rows = math.ceil(len(wanted) / columns)
    size = width * columns, height * rows + LEGEND_ROW_INCHES * len(lines)
    figure = Plot(size, layout="constrained")
    marks = dict[str, Any]()
    for place, (metric, title, own) in enumerate(wanted, 1):
        axes = figure.add_subplot(rows, columns, place)
        marks |= _draw_on(axes, metric, own)
        axes.set_ylabel(metric.replace("_", " "), parse_math=False)
        axes.set_title(textwrap.fill(title, 60), fontsize="small", parse_math=False)
    figure.add_legend(marks)
    return figure


def draw(metric: str, lines: Sequence[Line], size: tuple[float, float]) -> Plot:
    figure = Plot(size, layout="constrained")
    _draw_on(figure.subplots(), metric, lines)
    return figure


def _draw_on(axes: Axes, metric: str, lines: Sequence[Line]) -> dict[str, Any]:
    """Draw each group's mean with its band. Returns the marks for a legend, by their labels."""
    curves = []
    for line in lines:
        if curve := curve_of(line.group, metric):
            curves.append((line, curve))
    marks = {}
    for line, curve in curves:
        marker = "o" if len(curve.turns) < 30 else ""
        (mark,) = axes.plot(
            curve.turns, curve.mean, color=line.color, ls=line.dash, lw=1.6, marker=marker, ms=3.5
        )
        marks[line.label] = mark
    low, high = axes.get_ylim()
    for line, curve in curves:
        if curve.band and len(curve.turns) == 1:
            axes.vlines(curve.turns, *curve.band, color=line.color, alpha=0.5)
        elif curve.band:
            axes.fill_between(curve.turns, *curve.band, color=line.color, alpha=0.15, linewidth=0)
    axes.ticklabel_format(axis="y", useOffset=False)
    if metric != "win_rate":
        # Few seeds give a wide band, which runs off the plot so as not to flatten the lines.
        reach = max(high - low, 0.2 * abs(high)) / 2
        bottom, top = np.clip(axes.dataLim.intervaly, low - reach, high + reach)
        axes.set_ylim(min(bottom, low), max(top, high))
    else:
        axes.axhline(0.5, color="#777777", linewidth=0.8, linestyle="dashed")
        show_percentages(axes)
    if metric == "turns_per_second":
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    style_over_turns(axes)
    return marks


def draw_history(history: History) -> Plot:
    """A line for each run, with 95% intervals. Every other agent is a level band."""
    levels = len(history.ladder.ratings) - sum(map(len, history.runs.values()))
    height = 3.3 + LEGEND_ROW_INCHES * (len(history.runs) + levels)
    figure = Plot((5.5, height), layout="constrained")
    axes = figure.subplots()
    colors = cycle(COLORS)
    ratings = {rating.agent: rating for rating in history.ladder.ratings}
    marks = {}
    for (run, names), color in zip(history.runs.items(), colors, strict=False):
        own = [ratings.pop(name) for name in names.values()]
        elos = [rating.elo_vs_reference for rating in own]
        lows, highs = np.transpose([rating.elo_vs_reference_ci for rating in own])
        (mark,) = axes.plot(list(names), elos, color=color, lw=1.6, marker="o", ms=3.5)
        marks[f"{run} (unfinished)" if run in history.unfinished else run] = mark
        axes.vlines(list(names), lows, highs, color=color)
    for (name, rating), color in zip(ratings.items(), colors, strict=False):
        marks[name] = axes.axhline(rating.elo_vs_reference, color=color, lw=1, ls="dashed")
        axes.axhspan(*rating.elo_vs_reference_ci, color=color, alpha=0.15, linewidth=0)
    axes.set_ylabel("Elo from the reference, with 95% intervals", color=GREY)
    rules = history.ladder.pairings[0].rules.in_words()
    title = f"The reference is {history.ladder.reference}\n{rules}"
    axes.set_title(title, fontsize="medium", parse_math=False)
    figure.add_legend(marks)
    style_over_turns(axes)
    axes.set_xlabel("turns of training", color=GREY)
    return figure
