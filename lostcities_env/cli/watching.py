"""`lostcities replay` and `lostcities review`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from .. import shell
from ..agents.specs import batch_agent
from ..errors import InputError
from ..evaluation import losses
from ..evaluation.paired import play_game
from ..evaluation.review import review as review_game
from ..game import checks, seeds
from ..game.game import Record
from ..game.rules import Rules
from ..pages.advisers import Adviser
from ..pages.replay import replay_page
from ..training.runs.run import HISTORY_NAME
from .outputs import check_output, new_records_folder, write_output
from .records import flag, load_record, rules_of_flags
from .shared import (
    AGENT_HELP,
    AsJson,
    Colors,
    PilesCloseAfter,
    Rounds,
    RulesText,
    SaveGames,
    TrustCode,
    note,
    progress_bar,
    show,
)

_DEALS, _MAX_DEALS = 10, 10_000

# These default to None, so that giving one with a record can be noticed.
Against = Annotated[str | None, typer.Option(help=f"Play fresh games against this. {AGENT_HELP}")]
Seed = Annotated[int | None, typer.Option(help="Fixes the deals of fresh games; 0 if unset.")]


class Source(NamedTuple):
    record: Record
    names: dict[int, str]  # of the seats to review
    arguments: list[str | Path]  # with these, `replay` shows the game


def replay(
    source: Annotated[str, typer.Argument(metavar="RECORD|AGENT", help="A record, or an agent.")],
    against: Against = None,
    seed: Seed = None,
    rules_text: RulesText = None,
    colors: Colors = None,
    rounds: Rounds = None,
    piles_close_after: PilesCloseAfter = None,
    policy: Annotated[
        str | None, typer.Option(help="Show this policy's probabilities for both seats.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("replay.html"),
    with_review: Annotated[
        bool, typer.Option("--review", help="Mark the mistakes, and explain the result.")
    ] = False,
    turn: Annotated[int | None, typer.Option(help="The turn at which the page opens.")] = None,
    trust_code: TrustCode = False,
) -> None:
    """Write a page that steps through a game."""
    rules = rules_of_flags(
        rules_text, colors=colors, rounds=rounds, piles_close_after=piles_close_after
    )
    check_output(out, source)
    advisers = None
    if against is None:
        record = _load(source, rules)
        if seed is not None:
            note("warning: --seed has no effect on a record, which holds its own deal")
    else:
        first, second = (batch_agent(spec, trust_code=trust_code) for spec in (source, against))
        record = play_game(first, second, Rules(**rules), seed or 0)
        advisers = [Adviser.of(first), Adviser.of(second)]
    if policy is not None:
        advisers = [Adviser.from_spec(policy, trust_code)] * 2
    if turn is not None:
        checks.integer("turn", turn, 1, (len(record.actions) + 1) // 2)

    judged, moves = None, len(record.actions)
    if with_review:
        note(f"Reviewing {moves} moves")
        with progress_bar("moves") as show_progress:
            judged = review_game(record, on_progress=lambda done: show_progress(done, moves))
    with progress_bar("moves") as show_progress:
        page = replay_page(
            record,
            advisers=advisers,
            review=judged,
            turn=turn,
            on_progress=lambda done: show_progress(done, moves or 1),
        )
    write_output(out, page)


def review(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="RECORD...|AGENT", help="Records or folders of them, or an agent."),
    ],
    against: Against = None,
    deals: Annotated[
        int | None, typer.Option(help=f"Fresh deals, each from both seats; {_DEALS} if unset.")
    ] = None,
    seed: Seed = None,
    rules_text: RulesText = None,
    colors: Colors = None,
    rounds: Rounds = None,
    piles_close_after: PilesCloseAfter = None,
    save_games: SaveGames = None,
    as_json: AsJson = False,
    trust_code: TrustCode = False,
) -> None:
    """Sum the points that an agent's moves lose, by kind of move and by stage of the round."""
    rules = rules_of_flags(
        rules_text, colors=colors, rounds=rounds, piles_close_after=piles_close_after
    )
    if against is None:
        if idle := _given(deals=deals, seed=seed, save_games=save_games):
            raise InputError(f"{flag(next(iter(idle)))} is for fresh games; add --against AGENT")
        games = list(_recorded(sources, rules))
    elif len(sources) == 1:
        count = checks.integer("deals", _DEALS if deals is None else deals, 1, _MAX_DEALS)
        games = list(_fresh(sources[0], against, rules, count, seed or 0, save_games, trust_code))
    else:
        raise InputError("with --against, name one agent and no records")

    seats = []
    note(f"Reviewing {len(games)} game(s)")
    with progress_bar("games") as show_progress:
        for number, (record, names, arguments) in enumerate(games):

            def on_progress(done: int, before: int = number, game: Record = record) -> None:
                show_progress(before + done / len(game.actions), len(games))

            judged = review_game(record, names, on_progress)
            command = shell.command("replay", *arguments)
            seats += [losses.Seat(name, judged, seat, command) for seat, name in names.items()]
    show(losses.summarize(seats), as_json)


def _recorded(sources: list[str], rules: dict[str, int]) -> Iterator[Source]:
    for source in map(Path, sources):
        files = sorted(file for file in source.glob("*.json") if file.name != HISTORY_NAME)
        for file in files or [source]:
            record = _load(str(file), rules)
            names = record.agents or ("seat 0", "seat 1")
            yield Source(record, dict(enumerate(names)), [file])


def _fresh(
    spec: str,
    against: str,
    rules: dict[str, int],
    deals: int,
    seed: int,
    folder: Path | None,
    trust_code: bool,
) -> Iterator[Source]:
    save = new_records_folder(folder) if folder else None
    agents = {name: batch_agent(name, trust_code=trust_code) for name in (spec, against)}
    flags = [f"--rules={Rules(**rules)}"] if rules else []
    flags += ["--trust-code"] * trust_code
    for deal, word in enumerate(seeds.series(seeds.resolve(seed), "review", deals).tolist()):
        for seat, (first, second) in enumerate([(spec, against), (against, spec)]):
            deal_seed = word >> 32  # short enough to type
            record = play_game(agents[first], agents[second], Rules(**rules), deal_seed)
            arguments: list[str | Path] = [
                first,
                "--against",
                second,
                "--seed",
                str(deal_seed),
                *flags,
            ]
            if save:
                arguments = [save(deal, seat, record)]
            yield Source(record, {seat: agents[spec].name}, arguments)


def _load(source: str, rules: dict[str, int]) -> Record:
    if Path(source).is_dir() or not Path(source).exists() or source.endswith(".safetensors"):
        raise InputError(f"{source} is not a record file; for an agent, add --against AGENT")
    return load_record(source, rules)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
