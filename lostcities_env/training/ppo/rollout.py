"""Play games with the network in both seats, and keep what learning needs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..._core.actions import split_turn
from ..._core.state import SLOTS, Array
from ...agents.base import BatchAgent
from ...agents.mixture import Opponent, as_opponent
from ...agents.policy.architecture import POINTS_PER_UNIT, TABLE, expected_leads, table_block
from ...agents.population import Population
from ...game.vector import Finished, VectorGame
from ...tuples import KeepsAttributes
from ..network import Network
from ..network.distribution import sample_turns
from .targets import Signal


@dataclass
class Samples:
    """Turns to learn from, one in each row. Values are in units of 40 points."""

    observations: Tensor
    masks: Tensor
    privileged: Tensor  # the hidden cards, for the critic alone
    actions: Tensor  # whole turns
    log_probabilities: Tensor  # of those actions, when they were taken
    margins: Tensor  # [turns, colors]: still to come, as the critic saw them then
    expected_leads: Tensor  # at the round's end, as the critic saw it then
    advantages: Tensor
    margin_returns: Tensor  # [turns, colors]
    win_returns: Tensor
    luck_targets: Tensor  # [turns, colors]

    def __len__(self) -> int:
        return len(self.actions)

    def take(self, rows: Tensor) -> "Samples":
        """The samples in these rows."""
        return Samples(**{name: field.index_select(0, rows) for name, field in vars(self).items()})


class _TurnsFields(NamedTuple):
    observations: Tensor
    masks: Tensor
    privileged: Tensor
    players: Tensor
    actions: Tensor
    log_probabilities: Tensor
    margins: Tensor
    luck: Tensor
    expected_leads: Tensor


class Turns(KeepsAttributes, _TurnsFields):
    """What the network saw, did and estimated. In a `Rollout`, each is [steps, games, ...]."""

    own_seats: Tensor  # [..., 2]: the seats of the game that the network plays


class Outcomes(NamedTuple):
    """What followed from the turns, for their movers."""

    margin_rewards: Array  # by colour
    round_goes_on: Array
    win_rewards: Array
    game_goes_on: Array


class Rollout(NamedTuple):
    """What `collect` returns: the turns of both seats, and their rewards for margin and win."""

    turns: Turns  # with one more step, which gives its values alone
    margin: Signal  # by colour
    win: Signal
    finished: list[Finished]  # the games that ended in each step

    @property
    def own_turns(self) -> Tensor:
        """Which turns the network took, [steps, games]. The others were an opponent's."""
        return self.turns.own_seats.gather(2, self.turns.players[..., None])[:-1, :, 0]


class Collector:
    """Plays a `VectorGame` with a network.

    Against an opponent, the network has seat 0 of the even games and seat 1 of the odd.
    """

    def __init__(self, games: VectorGame, network: Network, rng: np.random.Generator) -> None:
        self.games, self.network, self.rng = games, network, rng
        self.device = network.head.weight.device
        self._rows = np.arange(games.num_envs)
        self.seats = self._rows % 2

    @torch.no_grad()
    def collect(
        self, horizon: int, subtract_luck: bool = True, opponent: Opponent | None = None
    ) -> Rollout:
        """Play `horizon` turns of each game. Without an opponent, the network takes them all."""
        opponent = None if opponent is None else as_opponent(opponent)
        steps, results, finished = [], [], []
        for _ in range(horizon):
            steps.append(self._decide(opponent))
            results.append(self._play(steps[-1]))
            finished.append(self.games.finished)
        steps.append(self._decide(opponent=None))
        turns = Turns(*map(torch.stack, zip(*steps, strict=True)))
        turns.own_seats = torch.stack([step.own_seats for step in steps])
        outcomes = Outcomes(*map(np.stack, zip(*results, strict=True)))

        win_values, slopes = self.network.win_value(turns.observations, turns.expected_leads)
        luck = turns.luck[:-1] * subtract_luck
        margin = Signal(
            rewards=self._tensor(outcomes.margin_rewards),
            luck=luck,
            discounts=self._tensor(outcomes.round_goes_on)[..., None],
            values=turns.margins,
        )
        win = Signal(
            rewards=self._tensor(outcomes.win_rewards)[..., None],
            luck=(slopes[:-1] * luck.sum(2))[..., None],
            discounts=self._tensor(outcomes.game_goes_on)[..., None],
            values=win_values[..., None],
        )
        return Rollout(turns, margin, win, finished)

    def _decide(self, opponent: BatchAgent | None) -> Turns:
        games, network, players = self.games, self.network, self.games.player
        observations, masks = map(self._tensor, games.observe().values())
        privileged = self._tensor(games.privileged())
        outputs = network.outputs(observations, masks, privileged)
        if not outputs.draw_logits.sum().isfinite():
            raise FloatingPointError("the network's outputs are not finite")
        uniforms = self._tensor(self.rng.random((2, len(players), 1), np.float32))
        actions, log_probabilities = sample_turns(outputs, masks, uniforms)
        own_seats = self._own_seats(opponent)
        if opponent and len(rows := np.flatnonzero(~own_seats[self._rows, players])):
            actions[self._tensor(rows)] = self._tensor(opponent.turns(games.batch, rows))

        leads = self._tensor(games.lead.astype(np.float32))
        turns = Turns(
            observations=observations,
            masks=masks,
            privileged=privileged,
            players=self._tensor(players),
            actions=actions,
            log_probabilities=log_probabilities,
            margins=outputs.margins,
            luck=network.draw_luck(outputs.critic_features, observations, privileged, actions),
            expected_leads=expected_leads(leads, outputs.margins),
        )
        turns.own_seats = self._tensor(own_seats)
        return turns

    def _own_seats(self, opponent: BatchAgent | None) -> Array:
        own, others = np.ones((len(self.seats), 2), np.bool_), 1 - self.seats
        if isinstance(opponent, Population):
            own[self._rows, others] = opponent.is_self(self.games.batch, others)
        elif opponent:
            own[self._rows, others] = False
        return own

    def _play(self, turns: Turns) -> Outcomes:
        games, players, actions = self.games, self.games.player, turns.actions.cpu().numpy()
        rows, colors = self._rows, games.options.rules.colors
        slot_colors = table_block(turns.observations)[:, TABLE["slot_colors"]].cpu().numpy()
        laid_colors = slot_colors[rows, split_turn(actions, colors)[0] % SLOTS]
        rewards, done = games.step(actions)

        margin_rewards = np.zeros((len(actions), colors), np.float32)
        margin_rewards[rows, laid_colors] = rewards[rows, players] / POINTS_PER_UNIT
        win_rewards, ended = np.zeros(len(actions), np.float32), games.finished
        win_rewards[ended.rows] = np.sign(ended.scores @ [1, -1]) * (1 - 2 * players[ended.rows])
        return Outcomes(margin_rewards, games.turn > 0, win_rewards, ~done)

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)
