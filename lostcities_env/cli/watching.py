"""`lostcities replay` and `lostcities review`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from .. import checks
from ..agents.base import BatchAgent, Fallbacks
from ..agents.loading import batch_agent, load_agent, optional_agent, rules_for
from ..errors import InputError
from ..evaluation import points_lost
from ..evaluation.judges import judge_flags, judge_if_any, required_judge
from ..evaluation.paired import Seating, play_games
from ..evaluation.recorded import recorded_players
from ..evaluation.review import review_by
from ..files import unused
from ..game import seeds
from ..game.game import Record
from ..game.rules import Rules
from ..pages.advisers import Adviser
from ..pages.document import HTML
from ..pages.replay import replay_page
from ..progress import as_part, note, progress_bar
from ..text import shell
from ..training.runs.run import LAUNCHES_NAME
from .outputs import check_output, new_records_folder, require_suffix, write_output
from .records import flag, load_record, rules_of_flags
from .shared import (
    AGENT_HELP,
    AsJson,
    Colors,
    Judge,
    PilesCloseAfter,
    Rounds,
    RulesText,
    SaveGames,
    TrustCode,
    show,
)

_DEALS = 10
_MAX_DEALS = 10_000

# These default to None, so that giving one with a record can be noticed.
Against = Annotated[str | None, typer.Option(help=f"Play fresh games against this. {AGENT_HELP}")]
Seed = Annotated[int | None, typer.Option(help="Fixes the deals of fresh games; 0 if unset.")]


class Source(NamedTuple):
    record: Record
    names: dict[int, str]  # of the seats to review
    arguments: Sequence[str | Path]  # with these, `replay` shows the game
    fallbacks: Fallbacks = Fallbacks()  # of the seat to review, in a fresh game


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
    out: Annotated[
        Path | None, typer.Option(help="The HTML file to write; a new replay.html if unset.")
    ] = None,
    with_review: Annotated[
        bool, typer.Option("--review", help="Mark the mistakes, and explain the result.")
    ] = False,
    turn: Annotated[
        int | None, typer.Option(help="The turn at which the page opens, counted through a match.")
    ] = None,
    judge: Judge = None,
    trust_code: TrustCode = False,
) -> None:
    """Write a page that steps through a game."""
    keys = {"colors": colors, "rounds": rounds, "piles_close_after": piles_close_after}
    is_named = out is not None
    out = out or unused(Path("replay.html"))
    check_output(out, source)
    require_suffix(out, *HTML)
    advisers = None
    chosen_adviser = None
    if policy is not None:
        chosen_adviser = Adviser.chosen(load_agent(policy, trust_code=trust_code))
    notices = []
    players: Iterable[BatchAgent]
    if against is None:
        record = _load(source, rules_of_flags(rules_text, **keys))
        if seed is not None:
            raise InputError("--seed is for a fresh game, and a record holds its own deal")
        players = recorded_players(record)
    else:
        first = batch_agent(source, trust_code=trust_code)
        second = batch_agent(against, trust_code=trust_code)
        players = [first, second]
        rules = rules_for(players, rules_text, **keys)
        with progress_bar("games") as show_progress:
            ((record, fallbacks),) = play_games(
                [Seating(first, second, seed or 0)], rules, show_progress
            )
        advisers = [Adviser.of(player) for player in players]
        for player, some in zip(players, fallbacks, strict=True):
            if some.turns:
                notices.append(f"Fallbacks of {player.name}: {some}")
    if chosen_adviser:
        advisers = [chosen_adviser] * 2
    if turn is not None:
        checks.integer("turn", turn, 1, (len(record.actions) + 1) // 2)

    choose = required_judge if with_review else judge_if_any
    chosen = choose(record.rules, optional_agent(judge, trust_code), players)
    judged = None
    if with_review and chosen:
        note(f"Reviewing {len(record.actions)} moves")
        with progress_bar("moves") as show_progress:
            judged = review_by(chosen, record, (0, 1), show_progress)
    with progress_bar("moves") as show_progress:
        page = replay_page(
            record,
            advisers=advisers,
            review=judged,
            judge=chosen,
            turn=turn,
            notices=notices,
            on_progress=show_progress,
        )
    write_output(out, page, replace=is_named)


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
    judge: Judge = None,
    trust_code: TrustCode = False,
) -> None:
    """Sum the points that an agent's moves lose, by kind of move and by stage of the round."""
    keys = {"colors": colors, "rounds": rounds, "piles_close_after": piles_close_after}
    given_judge = optional_agent(judge, trust_code)
    if against is None:
        for name, value in {"deals": deals, "seed": seed, "save_games": save_games}.items():
            if value is not None:
                raise InputError(f"{flag(name)} is for fresh games; add --against AGENT")
        games = list(_recorded(sources, rules_of_flags(rules_text, **keys)))
        records = [game.record for game in games]
        judges = {
            rules: required_judge(rules, given_judge, recorded_players(*records))
            for rules in dict.fromkeys(record.rules for record in records)
        }
    elif len(sources) == 1:
        count = checks.integer("deals", _DEALS if deals is None else deals, 1, _MAX_DEALS)
        specs = [sources[0], against]
        players = [batch_agent(spec, trust_code=trust_code) for spec in specs]
        rules = rules_for(players, rules_text, **keys)
        judges = {rules: required_judge(rules, given_judge, players)}
        pair = list(zip(specs, players, strict=True))
        games = list(_fresh(pair, rules, count, seed or 0, save_games))
    else:
        raise InputError("with --against, name one agent and no records")

    seats = []
    note(f"Reviewing {len(games)} game(s)")
    with progress_bar("games") as show_progress:
        for number, (record, names, arguments, fallbacks) in enumerate(games):
            chosen = judges[record.rules]
            judged = review_by(chosen, record, names, as_part(show_progress, number, 1, len(games)))
            flags = judge_flags(chosen, record.rules)
            if trust_code and "--trust-code" not in flags:
                flags.append("--trust-code")
            command = shell.command("replay", *arguments, *flags)
            for seat, name in names.items():
                seats.append(points_lost.Seat(name, judged, seat, command, fallbacks))
    show(points_lost.summarize(seats), as_json)


def _recorded(sources: list[str], rules: dict[str, int]) -> Iterator[Source]:
    for source in map(Path, sources):
        files = sorted(file for file in source.glob("*.json") if file.name != LAUNCHES_NAME)
        for file in files or [source]:
            record = _load(str(file), rules)
            names = record.agents or ("seat 0", "seat 1")
            yield Source(record, dict(enumerate(names)), [file])


def _fresh(
    pair: list[tuple[str, BatchAgent]], rules: Rules, deals: int, seed: int, folder: Path | None
) -> Iterator[Source]:
    """New games of two agents, each given with its spec. The first one's seat is reviewed."""
    save = new_records_folder(folder) if folder else None
    (spec, reviewed), (against, opponent) = pair
    seatings = []
    for word in seeds.series(seeds.resolve(seed), "review", deals).tolist():
        deal_seed = word >> 32  # short enough to type
        seatings += [Seating(reviewed, opponent, deal_seed), Seating(opponent, reviewed, deal_seed)]
    with progress_bar("games") as show_progress:
        games = play_games(seatings, rules, show_progress)

    for number, (seating, (record, fallbacks)) in enumerate(zip(seatings, games, strict=True)):
        deal, seat = divmod(number, 2)
        first, second = (against, spec) if seat else (spec, against)
        if first.startswith("-"):  # it would be read as a flag
            first = f"./{first}"
        arguments = [first, "--against", second, "--seed", str(seating.seed), f"--rules={rules}"]
        how_to_show = [save(deal, seat, record)] if save else arguments
        yield Source(record, {seat: reviewed.name}, how_to_show, fallbacks[seat])


def _load(source: str, rules: dict[str, int]) -> Record:
    if Path(source).is_dir() or not Path(source).exists() or source.endswith(".safetensors"):
        raise InputError(f"{source} is not a record file; for an agent, add --against AGENT")
    return load_record(source, rules)
