"""What all the plots over training share: the figure, its colours, its axes and its legend."""

import io
import re
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

LEGEND_ROW_INCHES = 0.22
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
GREY = "#555555"
_DASHES = ("solid", "dashed", "dotted")


class Plot(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return self.as_file(".png", dpi=100)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Save with TrueType fonts, since publishers refuse matplotlib's usual Type 3 ones."""
        with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)

    def as_file(self, suffix: str, dpi: int = 200) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format=suffix[1:], dpi=dpi, bbox_inches="tight")
        return file.getvalue()

    def as_markup(self) -> str:
        svg = self.as_file(".svg").decode()
        return re.sub(r"(?s)<metadata>.*</metadata>", "", svg[svg.index("<svg") :])

    def add_legend(self, marks: dict[str, Any], columns: int = 1) -> None:
        legend = self.legend(
            marks.values(), marks, loc="outside lower center", ncols=columns, frameon=False
        )
        for text in legend.get_texts():
            text.set_parse_math(False)  # a dollar sign in a name is no formula


def color_and_dash(index: int) -> tuple[str, str]:
    """The style of a plot's line. Once the colours are used up, they return with other dashes."""
    lap, color = divmod(index, len(COLORS))
    return COLORS[color], _DASHES[lap % len(_DASHES)]


def style_over_turns(axes: Axes) -> None:
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlabel("turns", color=GREY)
    axes.grid(color="#e8e8e8")
    axes.tick_params(length=0, colors=GREY)
    axes.spines[:].set_visible(False)


def show_percentages(axes: Axes) -> None:
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda rate, _place: f"{100 * rate:g}%")
