"""Rows of text, in aligned columns."""

from collections.abc import Container, Sequence


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """One line for each row. The columns numbered in `right` are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = (f"{{:{'>' if i in right else '<'}{width}}}" for i, width in enumerate(widths))
    template = "   ".join(formats)
    return [template.format(*row).rstrip() for row in rows]
