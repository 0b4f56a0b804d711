"""The replay page. Python computes every state; the page only shows them."""

import hashlib
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import checks
from ..agents.base import BatchAgent
from ..agents.loading import AgentLike, load_agent, optional_agent
from ..agents.policy import Policy
from ..errors import InputError
from ..evaluation import luck
from ..evaluation.judges import default_judge, judge_if_any, required_judge
from ..evaluation.recorded import PERSON, recorded_players
from ..evaluation.review import Review, require_watchable, review_by
from ..files import write_atomically
from ..game.game import Record
from ..game.score_sheet import view_at_round_end
from ..game.view import View
from ..game.words import describe
from ..progress import ShowProgress, progress_bar, show_nothing
from .advisers import Adviser
from .document import HTML, framed
from .table import page, sheet_of, table_of

_LARGE_LUCK = 8  # points, from one draw


@dataclass(frozen=True, repr=False)
class Replay:
    """What `replay` returns. A notebook shows it as the page itself."""

    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page as one HTML file, which needs nothing else."""
        file = Path(path).expanduser()
        if file.suffix.lower() not in HTML:
            raise InputError(f"{file} would not hold what its name says; end it in .html")
        write_atomically(file, self.html.encode(errors="replace"))

    def _repr_html_(self) -> str:
        return framed(self.html, height=680)

    def __repr__(self) -> str:
        return "<Replay: a page that a notebook shows, and that save(path) writes>"


def replay(
    record: Record,
    review: bool | Review = False,
    *,
    judge: AgentLike | None = None,
    policy: AgentLike | None = None,
    trust_code: bool = False,
) -> Replay:
    """The page that steps through a game.

    Args:
        record: From `game.record()`, or `lc.Record.load(path)`.
        review: Mark the mistakes, and explain the result. It may be the record's `Review`.
        judge: As for `lc.review`. Its critic draws the chart.
        policy: Show this policy's probabilities. By default, those of the record's own players.
        trust_code: Lets the files of the judge and the policy import the code that they name.
    """
    if not isinstance(record, Record):
        raise InputError(f"replay needs an lc.Record, such as game.record(), not {record!r:.80}")
    advisers = None
    if policy is not None:
        advisers = [Adviser.chosen(load_agent(policy, trust_code=trust_code))] * 2
    if isinstance(review, Review):
        if review.record != record or judge is not None:
            raise InputError(
                "a Review has its own record and judge; give that record, and no judge"
            )
        return Replay(replay_page(record, advisers=advisers, review=review))
    given = optional_agent(judge, trust_code)
    if not checks.flag("review", review):
        chart_judge = judge_if_any(record.rules, given, recorded_players(record))
        return Replay(replay_page(record, advisers=advisers, judge=chart_judge))
    chosen = required_judge(record.rules, given, recorded_players(record))
    with progress_bar("moves") as show_progress:
        judged = review_by(chosen, record, (0, 1), show_progress)
    return Replay(replay_page(record, advisers=advisers, review=judged, judge=chosen))


def replay_page(
    record: Record,
    *,
    advisers: Sequence[Adviser] | None = None,
    review: Review | None = None,
    judge: BatchAgent | None = None,
    turn: int | None = None,
    way_back: str | None = None,
    notices: Sequence[str] = (),
    on_progress: ShowProgress = show_nothing,
) -> str:
    """The page for a record, with the probabilities of `advisers`, or else of its own players."""
    require_watchable(record)
    advisers = advisers or [Adviser.from_record(record, seat) for seat in (0, 1)]
    notices = [*notices, *dict.fromkeys(adviser.notice for adviser in advisers if adviser.notice)]
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    course = None
    judge_name = None
    better = {}
    if review:
        course = review.course
        judge_name = review.judge
        better = {move.step: move.better for move in review.moves if move.is_mistake}
        if course:  # the judge then weighs the moves of a player who has no policy
            as_judge = Adviser(review.judged_by, title="the judge")
            advisers = [one if one.policy else as_judge for one in advisers]
    else:
        judge = judge or default_judge(record.rules)
        if isinstance(judge, Policy):
            course = luck.course_of(record, judge)
            judge_name = judge.name

    frames = []
    for frame in _frames(record, advisers, better):
        frames.append(frame)
        on_progress(frame["step"], max(len(record.actions), 1))
    names = record.agents or ("seat 0", "seat 1")
    data = {
        "id": hashlib.sha256(f"{record.to_json()} {bool(review)} {turn}".encode()).hexdigest()[:16],
        "forfeiter": record.forfeiter,
        "frames": frames,
        "expected": course and [round(margin, 1) for margin in course.expected_margins],
        "judge": judge_name,
        "luck": _large_luck(course) if course else [],
        "notices": notices,
        "firstStep": _first_step(review, turn, names),
        "turn": turn,
        "mistakes": review and _mistakes(review),
        "judgedSeats": review and _judged_seats(review),
        "split": review and course and review.split(),
        "wayBack": way_back,
    }
    return page("replay", record.rules, names, data)


def _frames(
    record: Record, advisers: Sequence[Adviser], better: dict[int, str | None]
) -> Iterator[dict[str, Any]]:
    """Yield a frame before each action, and one at each round's end.

    `step` counts the actions done.
    """
    game = record.replay(steps=0)
    for step, action in enumerate(record.actions):
        view = game.view()
        move = {"seat": view.player, "text": describe(view, action)}
        move |= advisers[view.player].weighing(view, action, better.get(step))
        yield _frame(step, game.view(0), game.view(1)) | {"move": move}
        game.step(action)
        if game.done or game.view().round > view.round:
            first, second = (view_at_round_end(game, seat) for seat in (0, 1))
            yield _frame(step + 1, first, second) | {"sheet": sheet_of(first)}
    if not game.done:
        yield _frame(len(record.actions), game.view(0), game.view(1))


def _frame(step: int, first: View, second: View) -> dict[str, Any]:
    return {"step": step, "table": table_of(first, second.hand)}


def _large_luck(course: luck.Course) -> list[dict[str, int]]:
    """The draws that the page points out."""
    return [
        {"step": 2 * turns + 1, "points": round(points)}
        for turns, points in enumerate(course.draws)
        if abs(points) >= _LARGE_LUCK
    ]


def _judged_seats(review: Review) -> list[int]:
    return sorted({move.seat for move in review.moves})


def _mistakes(review: Review) -> list[dict[str, Any]]:
    return [
        mistake._asdict() | {"steps": [move.step for move in review.occasions(mistake)]}
        for mistake in review.mistakes
    ]


def _first_step(review: Review | None, turn: int | None, names: Sequence[str]) -> int:
    """The worst mistake: of the turn asked for, or else of the person, or else of the game."""
    if review is None:
        mistakes = []
    elif turn is None:
        own = [move for move in review.mistakes if names[move.seat] == PERSON]
        mistakes = own or review.mistakes
    else:
        mistakes = [move for move in review.moves if move.is_mistake and move.turn == turn]
    if not mistakes:
        return 2 * (turn - 1) if turn else 0
    return max(mistakes, key=lambda move: move.cost).step
