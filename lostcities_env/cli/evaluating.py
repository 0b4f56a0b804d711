"""`lostcities eval` and `lostcities ladder`."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..evaluation import paired, ratings
from ..game.game import Record
from ..game.options import Rules
from .shared import (
    AGENT_HELP,
    Against,
    AsJson,
    Colors,
    Deals,
    PilesCloseAfter,
    Rounds,
    Seed,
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
    save_games: Annotated[
        Path | None, typer.Option(help="A folder for the games' records.")
    ] = None,
    adjust_luck: Annotated[
        bool, typer.Option("--adjust-luck", help="Also estimate with the draws' luck taken out.")
    ] = False,
) -> None:
    """Measure an agent's win rate against another."""
    if save_games and any(save_games.glob("deal-*.json")):
        raise InputError(f"{save_games} already holds records; choose another folder")

    def save(deal: int, seat: int, record: Record) -> None:
        if save_games:
            save_games.mkdir(parents=True, exist_ok=True)
            record.save(save_games / f"deal-{deal:05}-seat-{seat}.json")

    with progress_bar("deals") as show_progress:
        result = paired.evaluate(
            *(agent, against, deals, colors, rounds, seed, piles_close_after),
            on_record=save if save_games else None,
            on_progress=lambda done: show_progress(done, deals),
            adjust_luck=adjust_luck,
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
) -> None:
    """Play a round robin, and rate the agents in Elo."""
    result = ratings.ladder(
        *(agents, deals, colors, rounds, seed, piles_close_after),
        reference=reference,
        on_pairing=lambda done: note(f"{done.agent} against {done.opponent}: {done.win_rate:.1%}"),
    )
    show(result, as_json)
