"""What each move of a game cost, judged only on what its player could see.

A search picks the best move on some guesses at the hidden cards. If that is not the move made, both
are played out on fresh guesses, so that the noise which favoured the pick cannot inflate the cost.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._core.actions import DISCARD, DRAW_DECK
from .._core.cards import WAGER
from .._core.state import Array
from ..agents.base import BatchAgent
from ..agents.loading import AgentLike, optional_agent
from ..agents.policy import Policy
from ..agents.search import Effort, Search
from ..agents.search.decision import Decision
from ..errors import InputError
from ..game.batch import MAX_LOGGED_TURNS
from ..game.cards import COLOR_NAMES
from ..game.game import Record
from ..game.view import View
from ..game.words import describe, first_identical
from ..notebooks import Shown
from ..progress import ShowProgress, with_total
from . import luck
from .judges import required_judge
from .recorded import recorded_players

KINDS = ("opening", "wager", "play", "discard", "draw")
STAGES = ("early", "middle", "late")  # thirds of the deck

_PICKING = Effort(deals=64, moves=3)
_COSTING_DEALS = (32, 160)  # the second batch is skipped if the first gives a clear result
_CLEAR_RESULT = 5  # standard errors
_ABOVE_NOISE = 3  # standard errors
_FEWEST_DEALS = 8
_LEAST_MISTAKE = 2.0  # points
_USUAL_TURNS = 60  # in a round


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


@dataclass(frozen=True)
class Review(Shown):
    """What `review` returns."""

    record: Record
    moves: tuple[Move, ...]
    # For each move, the judge's expected margin after its own choice, less that after the move.
    _shortfalls: tuple[float, ...] = field(repr=False, compare=False)
    judged_by: BatchAgent = field(repr=False, compare=False)  # the judge itself

    @property
    def judge(self) -> str:
        """The name of the agent whose rollouts gave the costs."""
        return self.judged_by.name

    @property
    def mistakes(self) -> list[Move]:
        """The moves whose cost is clearly above the noise. A repeated miss is listed once."""
        return [move for move in self.moves if move.is_mistake and move.step in self._occasions]

    def occasions(self, mistake: Move) -> list[Move]:
        """Each move at which one of `mistakes` was made: itself, and any repeats of it."""
        return [move for move in self._occasions.get(mistake.step, ()) if move.is_mistake]

    def split(self) -> dict[str, float]:
        """Parts that add up to seat 0's margin: `deal`, `draws`, `seat_0`, `seat_1` and `rest`.

        A seat's part is the cost of its `mistakes`. `rest` holds the smaller slips, the moves that
        were not judged, the judge's errors, and the luck of what the opponent happened to hold.
        """
        course = self.course
        if course is None:
            raise InputError(f"the judge, {self.judge}, has no critic to tell luck from skill")
        parts = {
            "deal": course.deal,
            "draws": sum(course.draws),
            "seat_0": -sum(move.cost for move in self.mistakes if move.seat == 0),
            "seat_1": sum(move.cost for move in self.mistakes if move.seat == 1),
        }
        return parts | {"rest": course.expected_margins[-1] - sum(parts.values())}

    def points_lost(self, seat: int) -> list[tuple[Move, float]]:
        """A seat's moves without repeats, each with what it lost beside the judge's choice.

        By the performance difference lemma, these add up on average to the margin by which the
        player loses to the judge. Costs do not, since the judge misses some better moves too.
        """
        return [
            (move, lost)
            for move, lost in zip(self.moves, self._shortfalls, strict=True)
            if move.seat == seat and move.step in self._occasions
        ]

    def __repr__(self) -> str:
        return f"<Review of {len(self.moves)} moves by {self.judge}: {len(self.mistakes)} mistakes>"

    @cached_property
    def course(self) -> luck.Course | None:
        if not isinstance(self.judged_by, Policy):
            return None
        return luck.course_of(self.record, self.judged_by)

    @cached_property
    def _occasions(self) -> dict[int, list[Move]]:
        """Group repeated misses of one pile card. The key is the step of the costliest miss.

        Such a card can be missed turn after turn, but lost only once. Any other move is alone.
        """
        game = self.record.replay(steps=0)
        judged = {move.step: move for move in self.moves}
        alike = defaultdict(list)
        for step, action in enumerate(self.record.actions):
            if move := judged.get(step):
                alike[_missed_card(game.view(), move) or step].append(move)
            game.step(action)
        occasions = {}
        for moves in alike.values():
            worst = max(moves, key=lambda move: (move.is_mistake, move.cost))
            occasions[worst.step] = moves
        return occasions


def review(
    record: Record,
    seats: Container[int] = (0, 1),
    on_progress: Callable[[int], None] | None = None,
    *,
    judge: AgentLike | None = None,
) -> Review:
    """Judge the moves of a game, by rollouts of a strong player. A round takes a few seconds.

    Args:
        record: From `game.record()`, or `lc.Record.load(path)`.
        seats: Whose moves are judged.
        on_progress: Called with the number of the record's actions done so far.
        judge: A saved policy that was trained on the record's rules, and plays them at least as
            well as `heuristic`. By default, the shipped player of those rules, or else such a
            policy that played the game.
    """
    if not isinstance(record, Record):
        raise InputError(f"review needs an lc.Record, not {record!r}; use lc.Record.load(path)")
    require_watchable(record)
    chosen = required_judge(record.rules, optional_agent(judge), recorded_players(record))
    return review_by(chosen, record, seats, with_total(on_progress))


def review_by(
    judge: BatchAgent, record: Record, seats: Container[int], on_progress: ShowProgress
) -> Review:
    """As `review`, with a judge that is known to be fit."""
    require_watchable(record)
    record.replay()  # a damaged record is refused before any work
    game = record.replay(steps=0)
    moves = []
    shortfalls = []
    for step, action in enumerate(record.actions):
        if game.player in seats:
            move, shortfall = _judged(judge, game.view(), action, step)
            moves.append(move)
            shortfalls.append(shortfall)
        game.step(action)
        on_progress(step + 1, len(record.actions))
    return Review(record, tuple(moves), tuple(shortfalls), judge)


def require_watchable(record: Record) -> None:
    turns = len(record.actions) // 2
    if turns > MAX_LOGGED_TURNS:
        raise InputError(
            f"the record has {turns:,} turns; the limit for a replay or a review is "
            f"{MAX_LOGGED_TURNS:,}"
        )


def _judged(judge: BatchAgent, view: View, action: int, step: int) -> tuple[Move, float]:
    """The move with its cost, and its shortfall from the judge's own choice."""
    decision = Search(judge, _PICKING, seed=0).decision(view, for_win=False)
    action = first_identical(view, action)
    judges_own = first_identical(view, judge.act(view))
    best = decision.best(also=[action], deals=_deals_at(view, _PICKING.deals))
    gains = {one: _gains(decision, one, action) for one in dict.fromkeys((best, judges_own))}
    move = Move(
        step=step,
        seat=view.player,
        kind=_kind(view, action),
        stage=_stage(view),
        played=describe(view, action),
        better=describe(view, best) if best != action else None,
        cost=float(gains[best].mean()),
        standard_error=_standard_error(gains[best]),
    )
    return move, float(gains[judges_own].mean())


def _gains(decision: Decision, other: int, played: int) -> Array:
    """On each of some fresh deals, the points that `other` makes beyond `played`."""
    if other == played:
        return np.zeros(2)
    gains = np.zeros(0)
    for deals in _COSTING_DEALS:
        outcomes = decision.outcomes(np.array([other, played]), _deals_at(decision.view, deals))
        gains = np.append(gains, outcomes[0] - outcomes[1])
        if gains.mean() > _CLEAR_RESULT * _standard_error(gains):
            break
    return gains


def _deals_at(view: View, deals: int) -> int:
    """Fewer deals once a round drags on, so that a review of it still ends soon."""
    overrun = max(view.turn / _USUAL_TURNS, 1)
    return max(round(deals / overrun**2), _FEWEST_DEALS)


def _missed_card(view: View, move: Move) -> Hashable | None:
    """If the better move was to take a card from a pile: that card, and who passed it up."""
    for color, pile in zip(COLOR_NAMES, view.piles, strict=False):
        if move.better == f"draw {color}":
            return move.seat, view.round, move.played, color, pile[-1]
    return None


def _standard_error(values: Array) -> float:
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
