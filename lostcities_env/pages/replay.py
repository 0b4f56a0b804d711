"""The replay page. Python computes every state; the page only shows them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..evaluation.luck import course_of, outside_its_rules
from ..evaluation.review import Review, require_watchable, weak_judge_caution
from ..game.game import Record
from ..game.score_sheet import view_at_round_end
from ..game.view import View
from ..game.words import describe
from .advisers import Adviser
from .table import page, sheet_of, table_of


def replay_page(
    record: Record,
    policy: str | None = None,
    *,
    advisers: Sequence[Adviser] | None = None,
    review: Review | None = None,
    turn: int | None = None,
    on_progress: Callable[[int], None] = lambda _actions_done: None,
) -> str:
    """Shows the probabilities of `policy`, or of `advisers`, or of those that the record names."""
    require_watchable(record)
    if policy is not None:
        advisers = [Adviser.from_spec(policy)] * 2
    advisers = advisers or [Adviser.from_record(record, seat) for seat in (0, 1)]
    notices = list(dict.fromkeys(adviser.notice for adviser in advisers if adviser.notice))
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    if review and (caution := weak_judge_caution(record.rules)):
        notices.append(caution)
    elif not record.rules.is_standard:
        notices.append(outside_its_rules(record.rules, "the expected margins may be wrong"))
    frames = []
    for frame in _frames(record, advisers):
        frames.append(frame)
        on_progress(frame["step"])
    data = {
        "names": record.agents or ("Seat 0", "Seat 1"),
        "forfeiter": record.forfeiter,
        "frames": frames,
        "expected": [round(margin, 1) for margin in course_of(record).expected_margins],
        "notices": notices,
        "firstStep": _first_step(review, turn),
        "mistakes": review and [mistake._asdict() for mistake in review.mistakes],
        "split": review and review.split(),
    }
    return page("replay", record.rules, data)


def _frames(record: Record, advisers: Sequence[Adviser]) -> Iterator[dict[str, Any]]:
    """One before each action, and one at the end of each round. `step` counts the actions done."""
    game = record.replay(steps=0)
    for step, action in enumerate(record.actions):
        view = game.view()
        move = {"seat": view.player, "text": describe(view, action)}
        move |= advisers[view.player].weighing(view, action)
        yield _frame(step, game.view(0), game.view(1)) | {"move": move}
        game.step(action)
        if game.done or game.view().round > view.round:
            first, second = (view_at_round_end(game, seat) for seat in (0, 1))
            yield _frame(step + 1, first, second) | {"sheet": sheet_of(first)}
    if not game.done:
        yield _frame(len(record.actions), game.view(0), game.view(1))


def _frame(step: int, first: View, second: View) -> dict[str, Any]:
    return {"step": step, "table": table_of(first, second.hand)}


def _first_step(review: Review | None, turn: int | None) -> int:
    """That turn's card, unless its draw is the greater mistake."""
    if turn is None:
        return 0
    marked = [move for move in review.mistakes if move.turn == turn] if review else []
    return max(marked, key=lambda move: move.cost).step if marked else 2 * (turn - 1)
