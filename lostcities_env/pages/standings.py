"""The benchmark's page: each task's table, and under it its figure."""

from html import escape

from ..benchmark import tables
from ..benchmark.standings import ALL_TASKS, Standings
from . import document
from .standings_plot import draw_standings


def standings_file(standings: Standings, suffix: str) -> bytes:
    """The figure, if the suffix is that of one, and else the page."""
    if suffix in document.FIGURES:
        return draw_standings(standings).as_file(suffix)
    parts = [document.left_out(standings.left_out.items()), f"<p>{escape(tables.LEGEND)}</p>"]
    for task, rows in standings.by_task.items():
        parts.append(f'<h2 class="task">{escape(tables.title(task))}</h2>')
        parts.append(document.text_table(tables.wide_table(rows)))
        if task != ALL_TASKS:
            plot = draw_standings(standings, only_task=task)
            parts.append(f'<figure class="wide">{plot.as_markup()}</figure>')
    return document.page("Lost Cities benchmark", "".join(parts))
