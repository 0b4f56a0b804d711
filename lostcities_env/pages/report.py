"""One page of plots that compares training runs."""

import io
from collections.abc import Sequence
from html import escape
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..training.runs.metrics import Row, TrapWatch, win_rate_text
from ..training.runs.run import Run

_MAX_POINTS = 240
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_DASHES = ("solid", "dashed", "dotted")


class Plot(NamedTuple):
    metric: str
    title: str
    reading: str


WIN_RATE = Plot("win_rate", "Win rate", "Against each run's baseline, with its 95% interval.")
_PLOTS = (
    WIN_RATE,
    Plot("score", "Score", "A round, in training. Good play scores 30 to 40."),
    Plot("expeditions", "Expeditions", "Opened in a round. Near 0, the policy never plays."),
    Plot("wagers", "Wagers", "Played in a round. Good play has about three."),
    Plot("length", "Length", "Turns in a round. Good play has about 50."),
    Plot("entropy", "Entropy", "Of a turn, in nats. It should fall slowly, and not to 0."),
    Plot("kl", "KL", "How far an update moves the policy."),
    Plot("policy_loss", "Policy loss", "The clipped objective, negated. It stays near 0."),
    Plot("value_loss", "Value loss", "The critic's squared error. It grows with the stakes."),
    Plot("turns_per_second", "Speed", "Turns a second, evaluations and saves included."),
)


def report_page(paths: Sequence[Path]) -> str:
    runs = [Run(path) for path in paths]
    logs = [run.metrics for run in runs]
    table = "".join(
        _summary(i, run, rows) for i, (run, rows) in enumerate(zip(runs, logs, strict=True))
    )
    figures = "".join(_figure(plot, logs) for plot in _PLOTS)
    style = resources.files(__package__).joinpath("report.css").read_text("utf-8")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Lost Cities training</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<style>{style}</style>"
        '<h1>Lost Cities training</h1><div class="scroll"><table><tr><th>Run<th>Trainer<th>Turns'
        f"<th>Minutes<th>Latest win rate<th>State{table}</table></div><main>{figures}</main></html>"
    )


def _style(index: int) -> tuple[str, str]:
    return _COLORS[index % len(_COLORS)], _DASHES[index // len(_COLORS) % len(_DASHES)]


def _summary(index: int, run: Run, rows: list[Row]) -> str:
    config, latest = run.config, rows[-1] if rows else {"turns": 0, "seconds": 0}
    strength = "not evaluated yet"
    if rated := next((row for row in reversed(rows) if "win_rate" in row), None):
        strength = (
            f"{win_rate_text(rated)} against {config.evaluation.against}, "
            f"{2 * config.evaluation.deals:,} games"
        )
    watch = TrapWatch()
    warnings = [message for row in rows for message in watch.warnings(row)]
    cells = (
        *(config.trainer, f"{latest['turns']:,}", f"{latest['seconds'] / 60:.1f}", strength),
        run.stopped or "still going, or killed",
    )
    color, dash = _style(index)
    return (
        f'<tr><td><i style="border-top: 3px {dash} {color}"></i>{escape(str(run.path))}'
        + "".join(f"<td>{escape(cell)}" for cell in cells)
        + "".join(f'<tr><td colspan="6" class="warning">Warning: {escape(w)}' for w in warnings)
    )


def draw(plot: Plot, logs: Sequence[list[Row]], size: tuple[float, float]) -> Figure:
    figure = Figure(size, layout="constrained")
    axes = figure.subplots()
    for index, rows in enumerate(logs):
        color, dash = _style(index)
        names = ["turns", plot.metric, *(["win_rate_low", "win_rate_high"] * (plot is WIN_RATE))]
        points = np.array([[row[name] for name in names] for row in rows if plot.metric in row])
        if not len(points):
            continue
        bins = np.array_split(points, min(len(points), _MAX_POINTS))
        turns, values, *interval = np.array([part.mean(axis=0) for part in bins]).T
        marker = "o" if len(bins) < 30 else ""
        axes.plot(
            turns, values, color=color, linestyle=dash, linewidth=1.6, marker=marker, markersize=3.5
        )
        if interval:
            axes.fill_between(turns, interval[0], interval[1], color=color, alpha=0.15, linewidth=0)
    if plot is WIN_RATE:
        axes.axhline(0.5, color="#777777", linewidth=0.8, linestyle="dashed")
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda rate, _place: f"{100 * rate:g}%")
    if plot.metric == "turns_per_second":
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlabel("turns", color="#555555")
    axes.grid(color="#e8e8e8")
    axes.tick_params(length=0, colors="#555555")
    axes.spines[:].set_visible(False)
    return figure


def _figure(plot: Plot, logs: Sequence[list[Row]]) -> str:
    svg = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    size = (10, 3.2) if plot is WIN_RATE else (4.4, 2.7)
    draw(plot, logs, size).savefig(svg, format="svg", metadata=no_metadata)
    drawing = svg.getvalue()[svg.getvalue().index("<svg") :]
    return f"<figure><h2>{plot.title}</h2><p>{escape(plot.reading)}</p>{drawing}</figure>"
