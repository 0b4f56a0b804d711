"""`lostcities dataset`."""

from pathlib import Path
from typing import Annotated

import typer

from ..datasets.arrays import write_npz
from ..datasets.episodes import Episodes
from ..errors import InputError, needs_extra
from ..text import literals
from .shared import AGENT_HELP, RulesText, TrustCode


def dataset(
    agents: Annotated[list[str], typer.Argument(help=f"Each seat draws one. {AGENT_HELP}")],
    turns: Annotated[str, typer.Option(help="Play whole games until there are this many, as 1e6.")],
    rules: RulesText = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same data.")] = 0,
    out: Annotated[Path | None, typer.Option(help="A new .npz file for the arrays.")] = None,
    minari: Annotated[
        str | None, typer.Option(help="A new Minari data set, such as lostcities/mix-v0.")
    ] = None,
    trust_code: TrustCode = False,
) -> None:
    """Write agents' games as a data set, for offline learning."""
    if (out is None) == (minari is None):
        raise InputError("give either --out data.npz or --minari lostcities/NAME-v0")
    episodes = Episodes(agents, literals.typed(turns), rules, seed, trust_code)
    if out:
        write_npz(episodes, out)
    else:
        with needs_extra("minari", "a Minari data set"):
            from ..datasets.minari_files import write_minari
        write_minari(episodes, str(minari))
    print(out or minari)
