"""What the pages of results share: the page around them, and tables."""

import re
from collections.abc import Iterable
from html import escape
from importlib import resources

# The suffixes of their files.
HTML = (".html", ".htm")
FIGURES = (".pdf", ".svg", ".png")
_LONG_WORD = re.compile(r"\S{16}")
_NUMBER = re.compile(r"([-+]?[0-9](?:[.,]?[0-9]){0,24}(?:e-?[0-9]+)?%?)")


def text(plain: str) -> str:
    """Text as markup. A long name may have to break across lines, but never inside a number."""
    if not _LONG_WORD.search(plain):
        return escape(plain)
    pieces = list(map(escape, _NUMBER.split(plain)))
    pieces[1::2] = [f'<span class="number">{number}</span>' for number in pieces[1::2]]
    return f'<span title="{escape(plain)}">{"".join(pieces)}</span>'


def framed(whole_page: str, height: int) -> str:
    """A page for a notebook's cell, in a frame that keeps its styles and scripts to itself."""
    style = f"width: 100%; max-width: 1100px; height: {height}px; border: 0"
    return (
        f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(whole_page)}"></iframe>'
    )


def page(title: str, body: str) -> bytes:
    style = resources.files(__package__).joinpath("report.css").read_text("utf-8")
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<style>{style}</style><h1>{title}</h1>{body}</html>"
    ).encode(errors="replace")


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    """A table from cells of markup. Each cell carries its column's name, for a phone to show."""
    names = list(map(escape, header))
    body = "".join(_row(names, row) for row in rows)
    return f"<section><table><thead><tr><th>{'<th>'.join(names)}<tbody>{body}</table></section>"


def _row(names: list[str], cells: list[str]) -> str:
    named = zip(names, cells, strict=True)
    return "<tr>" + "".join(f'<td data-name="{name}"><span>{cell}</span>' for name, cell in named)


def text_table(rows: Iterable[list[str]]) -> str:
    """A table from cells of text, whose first row is the header."""
    header, *others = rows
    return table(header, (list(map(text, row)) for row in others))


def left_out(causes: Iterable[tuple[object, str]]) -> str:
    return "".join(
        f'<p class="warning">Left out: {escape(str(name))}: {escape(cause)}</p>'
        for name, cause in causes
    )
