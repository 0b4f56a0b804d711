"""Games and results as HTML for a notebook, from the same pages and plots as elsewhere."""

import base64
import contextlib
import functools
from html import escape

from ..benchmark import tables as benchmark_tables
from ..benchmark.standings import Standings
from ..errors import LostCitiesError
from ..evaluation.ratings import Ladder
from ..evaluation.result import Result
from ..evaluation.review import Review
from ..game.game import Game
from ..game.view import View, stage_text, status_text
from ..training.experiments import tables
from ..training.experiments.comparison import Comparison
from ..training.experiments.history import History
from ..training.runs.run import Run
from . import document
from .table import page, table_of


@functools.singledispatch
def as_html(thing: object) -> str | None:
    """The thing's HTML, or None where a notebook should show its `repr`."""
    return None


@as_html.register
def _view(view: View) -> str:
    data = {"table": table_of(view), "seat": view.player}
    data["status"] = f"{stage_text(view)}. {status_text(view)}."
    return document.framed(page("position", view.rules, ("seat 0", "seat 1"), data), height=540)


@as_html.register
def _game(game: Game) -> str:
    return _view(game.view())


@as_html.register
def _result(result: Result) -> str:
    return _table([[result.agent, f"against {result.opponent}"], *result.table()])


@as_html.register
def _ladder(ladder: Ladder) -> str:
    absent = document.left_out(ladder.left_out.items())
    return f"{_table(ladder.table())}<p>{escape(ladder.caption())}</p>{absent}"


@as_html.register
def _history(history: History) -> str:
    verdicts = [[run, " ".join(texts)] for run, texts in history.verdicts.items()]
    return _table([["run", "verdict"], *verdicts]) + _ladder(history.ladder)


@as_html.register
def _review(review: Review) -> str:
    rows = [["turn", "seat", "played", "better", "cost in points"]]
    for move in review.mistakes:
        cost = f"{move.cost:.1f} ± {2 * move.standard_error:.1f}"
        rows.append([str(move.turn), str(move.seat), move.played, str(move.better), cost])
    summary = f"{len(review.mistakes)} clear mistakes in {len(review.moves)} moves"
    caption = f"<p>{summary}, judged by {escape(review.judge)}.</p>"
    return caption + _table(rows) if review.mistakes else caption


@as_html.register
def _comparison(comparison: Comparison) -> str:
    absent = document.left_out(comparison.left_out.items())
    return _table(tables.results(comparison)) + absent + (_figure(comparison) or "")


@as_html.register
def _standings(standings: Standings) -> str:
    parts = [document.left_out(standings.left_out.items())]
    for task, rows in standings.by_task.items():
        parts.append(f"<h4>{escape(benchmark_tables.title(task))}</h4>")
        parts.append(_table(benchmark_tables.wide_table(rows)))
    parts.append(f"<p>{escape(benchmark_tables.LEGEND)}</p>")
    return "".join(parts) + (_figure(standings) or "")


@as_html.register(Run)
def _figure(runs: Run | Comparison | Standings) -> str | None:
    # Without matplotlib, or before anything is logged, there is nothing to draw.
    with contextlib.suppress(LostCitiesError):
        picture = base64.b64encode(runs.plot().as_file(".png", dpi=100)).decode()
        return f'<img alt="Metrics over training" src="data:image/png;base64,{picture}">'
    return None


def _table(rows: list[list[str]]) -> str:
    """Jupyter would align the cells to the right, and read text between dollar signs as TeX."""
    table = document.text_table(rows).replace("<td ", '<td style="text-align: left" ')
    table = table.replace("<th>", '<th style="text-align: left">')
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}</div>'
