"""`lostcities eval` and `lostcities ladder`."""

from typing import Annotated

import typer

from ..evaluation import paired, ratings
from ..game.options import Rules
from .outputs import new_records_folder
from .shared import (
    AGENT_HELP,
    Against,
    AsJson,
    Colors,
    Deals,
    PilesCloseAfter,
    Rounds,
    SaveGames,
    Seed,
    TrustCode,
    note,
    progress_bar,
    show,
)


def evaluate(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    against: Against = "heuristic",
    deals: Deals = 1000,
    colors: Colors = Rules.colors,
    rounds: Rounds = Rules.rounds,
    seed: Seed = 0,
    piles_close_after: PilesCloseAfter = Rules.piles_close_after,
    as_json: AsJson = False,
    save_games: SaveGames = None,
    adjust_luck: Annotated[
        bool, typer.Option("--adjust-luck", help="Also estimate with the draws' luck taken out.")
    ] = False,
    trust_code: TrustCode = False,
) -> None:
    """Measure an agent's win rate against another."""
    save = new_records_folder(save_games) if save_games else None
    with progress_bar("deals") as show_progress:
        result = paired.evaluate(
            *(agent, against, deals, colors, rounds, seed, piles_close_after),
            on_record=save,
            on_progress=lambda done: show_progress(done, deals),
            adjust_luck=adjust_luck,
            trust_code=trust_code,
        )
    show(result, as_json)


def ladder(
    agents: Annotated[list[str], typer.Argument(help=f"Two or more. {AGENT_HELP}")],
    deals: Deals = 1000,
    colors: Colors = Rules.colors,
    rounds: Rounds = Rules.rounds,
    seed: Seed = 0,
    piles_close_after: PilesCloseAfter = Rules.piles_close_after,
    as_json: AsJson = False,
    reference: Annotated[
        str | None, typer.Option(help="The agent that Elo differences are measured from.")
    ] = None,
    trust_code: TrustCode = False,
) -> None:
    """Play a round robin, and rate the agents in Elo."""
    result = ratings.ladder(
        *(agents, deals, colors, rounds, seed, piles_close_after),
        reference=reference,
        trust_code=trust_code,
        on_pairing=lambda done: note(f"{done.agent} against {done.opponent}: {done.win_rate:.1%}"),
    )
    show(result, as_json)
