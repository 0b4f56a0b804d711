"""`lostcities eval` and `lostcities ladder`."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import training
from ..agents.specs import Spec
from ..errors import InputError, needs_extra
from ..evaluation import evaluating, ratings
from ..pages.document import FIGURES, HTML
from ..progress import progress_bar
from .outputs import check_output, new_records_folder, write_output
from .shared import (
    AGENT_HELP,
    Against,
    AsJson,
    Colors,
    Deals,
    Judge,
    PilesCloseAfter,
    Rounds,
    RulesText,
    SaveGames,
    Seed,
    TrustCode,
    show,
)

# An equals sign after a slash or a bracket belongs to a path, or to an agent's options.
_NAMED = re.compile(r"([^=\[/\\]+)=(.+)", re.DOTALL)


def evaluate(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    against: Against = "heuristic",
    deals: Deals = 1000,
    rules: RulesText = None,
    colors: Colors = None,
    rounds: Rounds = None,
    seed: Seed = 0,
    piles_close_after: PilesCloseAfter = None,
    as_json: AsJson = False,
    save_games: SaveGames = None,
    adjust_luck: Annotated[
        bool, typer.Option("--adjust-luck", help="Also estimate with the draws' luck taken out.")
    ] = False,
    judge: Judge = None,
    trust_code: TrustCode = False,
) -> None:
    """Measure an agent's win rate against another."""
    save = new_records_folder(save_games) if save_games else None
    with progress_bar("deals") as show_progress:
        result = evaluating.evaluate(
            agent,
            against,
            deals=deals,
            colors=colors,
            rounds=rounds,
            seed=seed,
            piles_close_after=piles_close_after,
            rules=rules,
            on_record=save,
            on_progress=lambda done: show_progress(done, deals),
            adjust_luck=adjust_luck,
            judge=judge,
            trust_code=trust_code,
        )
    show(result, as_json)


def ladder(
    agents: Annotated[
        list[str], typer.Argument(help=f"Two or more, each as AGENT or NAME=AGENT. {AGENT_HELP}")
    ],
    deals: Deals = 1000,
    rules: RulesText = None,
    colors: Colors = None,
    rounds: Rounds = None,
    seed: Seed = 0,
    piles_close_after: PilesCloseAfter = None,
    as_json: AsJson = False,
    reference: Annotated[
        str | None, typer.Option(help="The agent that Elo differences are measured from.")
    ] = None,
    trust_code: TrustCode = False,
    history: Annotated[
        bool, typer.Option("--history", help="Let a run stand for all the policies that it kept.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="A png, svg, pdf or html file for the history's plot.")
    ] = None,
) -> None:
    """Play a round robin, and rate the agents in Elo."""
    if out:
        if not history:
            raise InputError("--out draws Elo against turns, so it needs --history")
        if out.suffix.lower() not in HTML + FIGURES:
            raise InputError(f"--out should end in one of {', '.join(HTML + FIGURES)}, not {out}")
        with needs_extra("train", "a plot"):
            from ..pages.history import history_file
        check_output(out)
    rate: Any = training.history if history else ratings.ladder
    with progress_bar("pairings") as show_progress:
        result = rate(
            list(map(_entrant, agents)),
            deals=deals,
            rules=rules,
            colors=colors,
            rounds=rounds,
            seed=seed,
            piles_close_after=piles_close_after,
            reference=reference,
            trust_code=trust_code,
            on_progress=show_progress,
        )
    show(result, as_json)
    if out:
        write_output(out, history_file(result, out.suffix.lower()), announce=not as_json)
    rated = result.ladder if history else result
    if rated.left_out:
        raise typer.Exit(1)


def _entrant(text: str) -> Any:
    """`NAME=AGENT` as a pair. A sweep's folder, such as seed=0, is an agent with no name."""
    named = _NAMED.fullmatch(text)
    if named and not os.path.exists(Spec.parse(text).name):
        return named.groups()
    return text
