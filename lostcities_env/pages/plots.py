"""Plots over the turns of training: a metric for each group of runs, or a history's Elo."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from .._core.state import Array
from ..evaluation.statistics import t_quantile
from ..training.config import Config
from ..training.experiments.comparison import Group, Log
from ..training.experiments.history import History

_MAX_POINTS = 160
_LEGEND_ROW_INCHES = 0.22
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_DASHES = ("solid", "dashed", "dotted")
_NEVER_NEGATIVE = (
    *("win_rate", "expeditions", "wagers", "length", "expedition_cost", "entropy", "kl"),
    *("value_loss", "grad_norm", "turns_per_second"),
)


class Line(NamedTuple):
    group: Group
    color: str
    dash: str

    @classmethod
    def numbered(cls, index: int, group: Group) -> "Line":
        return cls(
            group, _COLORS[index % len(_COLORS)], _DASHES[index // len(_COLORS) % len(_DASHES)]
        )


class Curve(NamedTuple):
    turns: Array
    mean: Array
    band: tuple[Array, Array] | None


def draw(metric: str, lines: Sequence[Line], size: tuple[float, float]) -> Figure:
    figure = Figure(size, layout="constrained")
    axes = figure.subplots()
    curves = [(line, curve) for line in lines if (curve := curve_of(line.group, metric))]
    for (_, color, dash), curve in curves:
        marker = "o" if len(curve.turns) < 30 else ""
        axes.plot(curve.turns, curve.mean, color=color, ls=dash, lw=1.6, marker=marker, ms=3.5)
    low, high = axes.get_ylim()
    for line, curve in curves:
        if curve.band:
            axes.fill_between(curve.turns, *curve.band, color=line.color, alpha=0.15, linewidth=0)
    axes.ticklabel_format(axis="y", useOffset=False)
    if metric != "win_rate":
        # Few seeds give a wide band, which runs off the plot so as not to flatten the lines.
        reach = max(high - low, 0.2 * abs(high)) / 2
        bottom, top = np.clip(axes.dataLim.intervaly, low - reach, high + reach)
        axes.set_ylim(min(bottom, low), max(top, high))
    else:
        axes.axhline(0.5, color="#777777", linewidth=0.8, linestyle="dashed")
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda rate, _place: f"{100 * rate:g}%")
    if metric == "turns_per_second":
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    _style(axes)
    return figure


def draw_history(history: History) -> Figure:
    """A line for each run, with 95% intervals. Every other agent is a level band."""
    levels = len(history.ladder.ratings) - sum(map(len, history.runs.values()))
    figure = Figure(
        (7, 4 + _LEGEND_ROW_INCHES * (len(history.runs) + levels)), layout="constrained"
    )
    axes, colors = figure.subplots(), cycle(_COLORS)
    ratings, marks = {rating.agent: rating for rating in history.ladder.ratings}, {}
    for (run, names), color in zip(history.runs.items(), colors, strict=False):
        own = [ratings.pop(name) for name in names.values()]
        elos = [rating.elo_vs_reference for rating in own]
        (marks[run],) = axes.plot(list(names), elos, color=color, lw=1.6, marker="o", ms=3.5)
        axes.vlines(list(names), *np.transpose([r.elo_vs_reference_ci for r in own]), color=color)
    for (name, rating), color in zip(ratings.items(), colors, strict=False):
        marks[name] = axes.axhline(rating.elo_vs_reference, color=color, lw=1, ls="dashed")
        axes.axhspan(*rating.elo_vs_reference_ci, color=color, alpha=0.15, linewidth=0)
    axes.set_ylabel("Elo, with 95% intervals", color="#555555")
    rules = history.ladder.pairings[0].rules.in_words()
    title = axes.set_title(f"Measured from {history.ladder.reference}\n{rules}", fontsize="medium")
    legend = figure.legend(marks.values(), marks, loc="outside lower center", frameon=False)
    for text in (title, *legend.get_texts()):
        text.set_parse_math(False)  # a dollar sign in a name is no formula
    _style(axes)
    return figure


def _style(axes: Axes) -> None:
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlabel("turns", color="#555555")
    axes.grid(color="#e8e8e8")
    axes.tick_params(length=0, colors="#555555")
    axes.spines[:].set_visible(False)


def curve_of(group: Group, metric: str) -> Curve | None:
    """The mean over seeds and its 95% interval, as far as all of them have got."""
    logs = [log for log in group.logs if metric in log.curves]
    if not logs:
        return None
    if len(logs) == 1:
        return _lone_curve(logs[0], metric)
    curves = [_binned(log, metric) for log in logs]
    grid = min((turns for turns, _ in curves), key=lambda turns: turns[-1])
    values = np.array([np.interp(grid, *curve) for curve in curves])
    mean = values.mean(axis=0)
    reach = t_quantile(len(logs) - 1) * values.std(axis=0, ddof=1) / len(logs) ** 0.5
    low, high = np.clip([mean - reach, mean + reach], *_possible_range(metric, logs[0].config))
    return Curve(grid, mean, (np.minimum(low, mean), np.maximum(high, mean)))


def _possible_range(metric: str, config: Config) -> tuple[float, float]:
    games = config.env.games
    highest = {
        "win_rate": 1,
        "explained_variance": 1,
        "expeditions": max(rules.colors for rules in games),
        "wagers": max(rules.colors * rules.wager_cards for rules in games),
        "expedition_cost": max(rules.cost for rules in games),
    }
    return 0 if metric in _NEVER_NEGATIVE else -np.inf, highest.get(metric, np.inf)


def _lone_curve(log: Log, metric: str) -> Curve:
    """One run's curve, with the interval over deals as its band if the run logged one."""
    ends = f"{metric}_low", f"{metric}_high"
    if not log.curves.keys() >= set(ends):
        return Curve(*_binned(log, metric), band=None)
    (_, low), (_, high) = (_binned(log, end) for end in ends)
    return Curve(*_binned(log, metric), band=(low, high))


def _binned(log: Log, metric: str) -> tuple[Array, Array]:
    points = log.curves[metric]
    bins = np.array_split(points, min(len(points), _MAX_POINTS))
    turns, values = np.array([part.mean(axis=0) for part in bins]).T
    return turns, values
