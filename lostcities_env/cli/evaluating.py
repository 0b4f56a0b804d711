"""`lostcities eval` and `lostcities ladder`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .. import training
from ..errors import InputError, needs_extra
from ..evaluation import paired, ratings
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
    note,
    progress_bar,
    show,
)

_PLOT_KINDS = ("png", "svg", "pdf", "html")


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
        result = paired.evaluate(
            *(agent, against, deals, colors, rounds, seed, piles_close_after),
            rules=rules,
            on_record=save,
            on_progress=lambda done: show_progress(done, deals),
            adjust_luck=adjust_luck,
            judge=judge,
            trust_code=trust_code,
        )
    show(result, as_json)


def ladder(
    agents: Annotated[list[str], typer.Argument(help=f"Two or more. {AGENT_HELP}")],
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
        if (kind := out.suffix[1:].lower()) not in _PLOT_KINDS:
            raise InputError(f"--out should end in one of .{', .'.join(_PLOT_KINDS)}, not {out}")
        with needs_extra("train", "a plot"):
            from ..pages.report import history_file
        check_output(out)
    rate: Any = training.history if history else ratings.ladder
    result = rate(
        agents,
        deals=deals,
        rules=rules,
        colors=colors,
        rounds=rounds,
        seed=seed,
        piles_close_after=piles_close_after,
        reference=reference,
        trust_code=trust_code,
        on_pairing=lambda done: note(f"{done.agent} against {done.opponent}: {done.win_rate:.1%}"),
    )
    show(result, as_json)
    if out:
        write_output(out, history_file(result, kind), announce=not as_json)
