"""Pages about training runs: a comparison with its plots, and the Elo of a history."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from importlib import resources
from operator import itemgetter
from typing import NamedTuple

from matplotlib.figure import Figure

from ..training.experiments import tables
from ..training.experiments.comparison import Comparison, Group, Log
from ..training.experiments.history import History
from ..training.metrics import Row, win_rate_text
from .plots import Line, draw, draw_history


class Plot(NamedTuple):
    metric: str
    title: str
    reading: str


_RANKING = itemgetter("win_rate", "win_rate_low", "win_rate_high")
_PLOTS = (
    Plot("score", "Score", "A round, in training. Good play scores 30 to 40."),
    Plot("expeditions", "Expeditions", "Opened in a round. Near 0, the policy never plays."),
    Plot("wagers", "Wagers", "Played in a round. Good play of the standard game has about three."),
    Plot("length", "Length", "Turns in a round. Good play of the standard game has about 50."),
    Plot("expedition_cost", "Expedition cost", "In the rewards. It rises as the policy improves."),
    Plot("entropy", "Entropy", "Of a turn, in nats. It should fall slowly, and not to 0."),
    Plot("kl", "KL", "How far an update moves the policy."),
    Plot("policy_loss", "Policy loss", "The clipped objective, negated. It stays near 0."),
    Plot("value_loss", "Value loss", "The critic's squared error. It grows with the stakes."),
    Plot("explained_variance", "Explained variance", "Of the returns, by the critic. 1 is all."),
    Plot("grad_norm", "Gradient norm", "Before clipping."),
    Plot("turns_per_second", "Speed", "Turns a second, evaluations and saves included."),
)


def report_page(comparison: Comparison) -> str:
    lines = [Line.numbered(index, group) for index, group in enumerate(comparison.groups)]
    figures = []
    for setting in dict.fromkeys(group.setting for group in comparison.groups):
        plot = Plot("win_rate", f"Win rate {setting}", "With a 95% interval: over seeds, or deals.")
        figures.append(_figure(plot, [line for line in lines if line.group.setting == setting]))
    figures += [_figure(plot, lines) for plot in _PLOTS]

    rows = zip(lines, tables.rows(comparison), strict=True)
    groups = _table(
        ["group", *tables.header(comparison), "standing", "health"],
        (
            [_swatch(line), *map(escape, cells), standing, _group_health(line.group)]
            for (line, cells), standing in zip(rows, _standings(comparison.groups), strict=True)
        ),
    )
    runs = _table(
        ["run", "turns", "minutes", "last win rate", "state", "health"],
        (_run_cells(line, log) for line in lines for log in line.group.logs),
    )
    left_out = "".join(
        f'<p class="warning">Left out: {escape(str(path))}: {escape(cause)}</p>'
        for path, cause in comparison.left_out.items()
    )
    return _page(f"{left_out}{groups}<main>{''.join(figures)}</main>{runs}")


def history_file(history: History, kind: str) -> bytes:
    """The plot as a picture of that kind, or on a page with the ladder's table."""
    figure, picture = draw_history(history), io.BytesIO()
    if kind == "html":
        table = f"<section><pre>{escape(str(history))}</pre></section>"
        return _page(f"<figure>{_svg(figure, 'tight')}</figure><br>{table}").encode(
            errors="replace"
        )
    figure.savefig(picture, format=kind, dpi=150, bbox_inches="tight")  # wider for long names
    return picture.getvalue()


def _page(body: str) -> str:
    style = resources.files(__package__).joinpath("report.css").read_text("utf-8")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Lost Cities training</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<style>{style}</style><h1>Lost Cities training</h1>{body}</html>"
    )


def _svg(figure: Figure, bounds: str | None = None) -> str:
    svg, no_metadata = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(svg, format="svg", metadata=no_metadata, bbox_inches=bounds)
    return svg.getvalue()[svg.getvalue().index("<svg") :]


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    """An HTML table from cells of markup.

    Each cell carries its column's name, for a phone to show.
    """
    names = list(map(escape, header))
    body = "".join(
        "<tr>"
        + "".join(f'<td data-name="{n}"><span>{c}</span>' for n, c in zip(names, row, strict=True))
        for row in rows
    )
    return f"<section><table><thead><tr><th>{'<th>'.join(names)}<tbody>{body}</table></section>"


def _standings(groups: Sequence[Group]) -> list[str]:
    """For each group, whether its interval overlaps that of the best one in its setting."""
    by_setting: dict[str, dict[int, Row]] = {}
    for index, group in enumerate(groups):
        if rate := tables.win_rate(group):
            by_setting.setdefault(group.setting, {})[index] = rate

    standings = ["nothing to compare"] * len(groups)
    for rates in (rates for rates in by_setting.values() if len(rates) > 1):
        best = max(rates, key=lambda index: _RANKING(rates[index]))
        low = rates.pop(best)["win_rate_low"]
        overlapping = [index for index, rate in rates.items() if rate["win_rate_high"] >= low]
        for index in rates:
            overlaps = index in overlapping
            standings[index] = "<b>overlaps the highest</b>" if overlaps else "clearly lower"
        shared = f"highest, <b>but overlaps {len(overlapping)} more</b>"
        standings[best] = shared if overlapping else "clearly the highest"
    return standings


def _group_health(group: Group) -> str:
    """Each verdict, with the number of runs that have it. The table of runs gives the details."""
    verdicts = Counter(text.partition(":")[0] for log in group.logs for text in log.health)
    texts = (f"{name}: {count} of {len(group.logs)} runs" for name, count in verdicts.items())
    return _warnings(texts) or "healthy"


def _warnings(texts: Iterable[str]) -> str:
    return "".join(f'<b class="warning">{escape(text)}</b>' for text in texts)


def _run_cells(line: Line, log: Log) -> list[str]:
    return [
        _swatch(line) + escape(str(log.path)),
        f"{log.last['turns']:,}",
        f"{log.last['seconds'] / 60:.1f}",
        win_rate_text(log.last_evaluation) if log.last_evaluation else "not evaluated",
        escape(tables.state(log)),
        _warnings(log.health) or "healthy",
    ]


def _swatch(line: Line) -> str:
    return f'<i style="border-top: 3px {line.dash} {line.color}"></i>'


def _label(group: Group) -> str:
    settings = ", ".join(f"{key}={tables.value_text(value)}" for key, value in group.config.items())
    if group.not_pooled:
        return f"{', '.join(str(log.path) for log in group.logs)}: {group.not_pooled}"
    if len(group.logs) > 1:
        return f"{settings} ({len(group.logs)} seeds)" if settings else f"{len(group.logs)} seeds"
    return settings if 0 < len(group.config) <= 2 else str(group.logs[0].path)


def _figure(plot: Plot, lines: Sequence[Line]) -> str:
    lines = [line for line in lines if any(plot.metric in log.curves for log in line.group.logs)]
    if not lines:
        return ""
    drawing = _svg(draw(plot.metric, lines, (4.4, 2.7)))
    legend = "".join(f"<li>{_swatch(line)}{escape(_label(line.group))}" for line in lines)
    return (
        f'<figure class="{plot.metric}"><h2>{escape(plot.title)}</h2><p>{escape(plot.reading)}</p>'
        f'{drawing}<ul class="legend">{legend}</ul></figure>'
    )
