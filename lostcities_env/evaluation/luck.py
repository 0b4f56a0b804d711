"""The luck of a game's draws, as a critic sees it: the idea of MIVAT and AIVAT.

Each term is what the card drawn was worth, less the average over the deck. So its mean is exactly
zero, whoever plays and however wrong the critic is, and subtracting it adds no bias.
"""

from typing import NamedTuple

import numpy as np

from .._core.actions import join_turn
from .._core.state import Array
from ..agents.policy import Policy
from ..agents.policy.agent import chunks, seat_0_expects
from ..agents.policy.architecture import POINTS_PER_UNIT
from ..agents.search.utility import expected_result
from ..game.batch import Batch
from ..game.game import Record


class Luck(NamedTuple):
    """What the draws gave seat 0 in each game, beyond what it could expect."""

    points: Array
    wins: Array  # the change in its chance to win


class TurnLuck(NamedTuple):
    """Seat 0's expected lead, and the luck of the draw, in one turn of each game."""

    expected_leads: Array  # before the turn
    points: Array


class Course(NamedTuple):
    """How one game went for seat 0, as the critic sees it with both hands open."""

    expected_margins: list[float]  # after 0, 1, 2 ... turns
    deal: float  # the luck of the hands dealt, over all rounds
    draws: list[float]  # the luck of each turn's draw


def luck_of(played: Batch, judge: Policy) -> Luck:
    """Replay games from their logs, and sum the luck of both seats' draws."""
    points = np.zeros(len(played.rows))
    wins = np.zeros(len(played.rows))
    batch = played.take(played.rows)
    batch.restart()
    for turn in range(min(played.turns.max(), played.logs.shape[1])):
        live = np.flatnonzero(played.turns > turn)
        rounds_left = batch.rounds_left()
        for part in chunks(len(live)):
            rows = live[part]
            turns = played.logs[rows, turn].astype(np.int64)
            leads, luck = _play_turn(judge, batch, rows, turns)
            points[rows] += luck
            wins[rows] += expected_result(leads, rounds_left[rows]).slope / 2 * luck
    return Luck(points, wins)


def course_of(record: Record, judge: Policy) -> Course:
    """Replay one game, and judge each of its whole turns."""
    batch = record.replay(steps=0).batch
    actions = np.array(record.actions, np.int64)
    margins = []
    deal = 0.0
    draws = []
    for card, draw in zip(actions[0::2], actions[1::2], strict=False):
        view = batch.view(0, seat=0)
        turn = np.array([join_turn(card, draw, record.colors)])
        (expected,), (drawn,) = _play_turn(judge, batch, batch.rows, turn)
        margins.append(float(expected))
        draws.append(float(drawn))
        if view.turn == 0:
            deal += float(expected - view.banked[0] + view.banked[1])
    return Course([*margins, float(judge.expected_leads(batch)[0])], deal, draws)


def _play_turn(judge: Policy, batch: Batch, rows: Array, turns: Array) -> TurnLuck:
    """Take these whole turns, and judge their draws."""
    before = batch.take(rows)
    network = judge.network
    privileged = before.privileged()
    observations, masks = before.observe(before.rows, whole_turn=True).values()
    outputs = network.outputs(observations, masks, privileged)
    batch.step(rows, turns, whole_turn=True)
    luck = network.draw_luck(outputs.critic_features, privileged, batch.take(rows).games)
    to_points = POINTS_PER_UNIT * (1.0 - 2 * before.players)
    return TurnLuck(seat_0_expects(before, outputs.margins), to_points * luck)
