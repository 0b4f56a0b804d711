"""What each move of a game cost, judged only on what its player could see.

A search picks the best move on some guesses at the hidden cards. If that is not the move made, both
are played out on fresh guesses, so that the noise which favoured the pick cannot inflate the cost.
"""

import warnings
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core.actions import DISCARD, DRAW_DECK, join_turn
from .._core.cards import WAGER
from ..agents.search import Effort, Search
from ..errors import InputError
from ..game.batch import MAX_LOGGED_TURNS
from ..game.game import Record
from ..game.rules import Rules
from ..game.view import View
from ..game.words import describe, first_twin
from . import luck

KINDS = ("opening", "wager", "play", "discard", "draw")
STAGES = ("early", "middle", "late")  # thirds of the deck

_PICKING = Effort(deals=64, moves=3)
_COSTING_DEALS = (32, 160)  # the second lot is spared once the first leaves no doubt
_NO_DOUBT, _ABOVE_NOISE = 5, 3  # in standard errors
_LEAST_MISTAKE = 2.0  # points
_USUAL_PILE_DRAWS = 6  # in a round of good play
_USUAL_TURNS = 60  # a round that drags on is judged on fewer deals from here


class Move(NamedTuple):
    """One card action or one draw, and the points that it cost."""

    step: int  # its place in the record's actions
    seat: int
    kind: str
    stage: str
    played: str
    better: str | None  # None if the search found nothing better
    cost: float  # in expected final margin; noise can make it negative
    standard_error: float

    @property
    def turn(self) -> int:
        """Counted from 1, through all the rounds."""
        return self.step // 2 + 1

    @property
    def is_mistake(self) -> bool:
        """Whether the cost is above 2 points, and above three standard errors."""
        return self.cost > max(_LEAST_MISTAKE, _ABOVE_NOISE * self.standard_error)


class Course(NamedTuple):
    """Seat 0's fortunes, as the critic sees them with both hands open."""

    expected_margins: list[float]  # after 0, 1, 2 ... turns
    deal: float
    draws: float


@dataclass(frozen=True)
class Review:
    """What `review` returns."""

    record: Record
    moves: tuple[Move, ...]

    @property
    def mistakes(self) -> list[Move]:
        """The moves whose cost is clearly above the noise."""
        return [move for move in self.moves if move.is_mistake]

    def split(self) -> dict[str, float]:
        """Parts that add up to seat 0's margin. `rest` is smaller slips, and the judge's errors."""
        course = course_of(self.record)
        first, second = (sum(m.cost for m in self.mistakes if m.seat == seat) for seat in (0, 1))
        parts = {"deal": course.deal, "draws": course.draws, "seat_0": -first, "seat_1": second}
        return parts | {"rest": course.expected_margins[-1] - sum(parts.values())}


def review(
    record: Record, seats: Container[int] = (0, 1), on_progress: Callable[[int], None] | None = None
) -> Review:
    """Judge the moves of a game, by rollouts of `champion-v1`. A round takes a few seconds.

    Args:
        record: From `game.record()`, or `lc.Record.load(path)`.
        seats: Whose moves are judged.
        on_progress: Called with the number of the record's actions done so far.
    """
    if not isinstance(record, Record):
        raise InputError(f"review needs an lc.Record, not {record!r}; use lc.Record.load(path)")
    require_watchable(record)
    if caution := weak_judge_caution(record.rules):
        warnings.warn(caution, stacklevel=2)
    record.replay()
    game, moves = record.replay(steps=0), []
    for step, action in enumerate(record.actions):
        if game.player in seats:
            moves.append(_judge(game.view(), action, step))
        game.step(action)
        if on_progress:
            on_progress(step + 1)
    return Review(record, tuple(moves))


def require_watchable(record: Record) -> None:
    if (turns := len(record.actions) // 2) > MAX_LOGGED_TURNS:
        raise InputError(
            f"the record has {turns:,} turns; the limit for a replay or a review is "
            f"{MAX_LOGGED_TURNS:,}"
        )


def weak_judge_caution(rules: Rules) -> str | None:
    """The champion never trained on a variant, or with piles that close early."""
    if not rules.is_standard:
        return luck.outside_its_rules(rules, "these costs may be wrong")
    if rules.piles_close_after >= rules.deck_size + _USUAL_PILE_DRAWS:
        return None
    return (
        f"{luck.CRITIC} judges the moves, and it plays badly when the piles close after "
        f"{rules.piles_close_after} turns, so these costs may be wrong"
    )


def course_of(record: Record) -> Course:
    batch, actions = record.replay(steps=0).batch, np.array(record.actions, np.int64)
    margins, deal, draws = [], 0.0, 0.0
    for card, draw in actions[: len(actions) // 2 * 2].reshape(-1, 2, 1):
        view = batch.view(0, seat=0)
        (expected,), (drawn,) = luck.play_turn(
            batch, batch.rows, join_turn(card, draw, record.colors)
        )
        margins.append(float(expected))
        deal += float(expected - view.banked[0] + view.banked[1]) * (view.turn == 0)
        draws += float(drawn)
    return Course([*margins, float(luck.critic().expected_leads(batch)[0])], float(deal), draws)


def _judge(view: View, action: int, step: int) -> Move:
    action, haste = first_twin(view, action), max(view.turn / _USUAL_TURNS, 1) ** 2
    decision = Search(luck.critic(), _PICKING, seed=0).decision(view, for_win=False)
    best = decision.best(also=[action], deals=max(round(_PICKING.deals / haste), 8))
    gains = np.zeros(0 if best != action else 2)
    for deals in _COSTING_DEALS if best != action else ():
        ours, theirs = decision.outcomes(np.array([best, action]), max(round(deals / haste), 8))
        gains = np.append(gains, ours - theirs)
        if gains.mean() > _NO_DOUBT * _standard_error(gains):
            break
    return Move(
        step=step,
        seat=view.player,
        kind=_kind(view, action),
        stage=_stage(view),
        played=describe(view, action),
        better=describe(view, best) if best != action else None,
        cost=float(gains.mean()),
        standard_error=_standard_error(gains),
    )


def _standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1) / len(values) ** 0.5)


def _kind(view: View, action: int) -> str:
    if action >= DISCARD:
        return "draw" if action >= DRAW_DECK else "discard"
    color, value = view.hand[action]
    if value == WAGER:
        return "wager"
    return "play" if view.expeditions[color] else "opening"


def _stage(view: View) -> str:
    drawn = 1 - view.deck_size / view.rules.deck_size
    return STAGES[int(drawn * len(STAGES))]
