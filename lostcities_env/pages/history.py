"""The page of a ladder over the policies that runs kept: the verdicts first, then the ratings."""

from html import escape

from ..training.experiments.history import History
from . import document
from .plots import draw_history


def history_file(history: History, suffix: str) -> bytes:
    """The plot as a figure, if the suffix is that of one, and else the page."""
    if suffix in document.FIGURES:
        return draw_history(history).as_file(suffix)
    ladder = history.ladder
    verdicts = ""
    for run, texts in history.verdicts.items():
        verdicts += f"<h2>{document.text(run)}</h2>"
        verdicts += "".join(f"<div>{escape(text)}</div>" for text in texts)
    parts = [
        document.left_out(ladder.left_out.items()),
        f'<section class="verdicts">{verdicts}</section>',
        f'<figure class="wide">{draw_history(history).as_markup()}</figure>',
        document.text_table(ladder.table(with_payoffs=False)),
        f"<p>{escape(ladder.caption(with_payoffs=False))}</p>",
    ]
    return document.page("Lost Cities: strength over training", "".join(parts))
