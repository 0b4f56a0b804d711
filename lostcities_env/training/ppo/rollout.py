"""Play games with the network in both seats, and keep what learning needs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..._core.actions import DRAW_DECK, join_turn, split_turn
from ..._core.cards import color_of
from ..._core.state import HAND_SIZE, Array
from ...agents.base import BatchAgent
from ...agents.policy.architecture import POINTS_PER_UNIT, Outputs
from ...game.vector import Finished, VectorGame
from ..network import Network
from ..network.distribution import TurnDistribution, draw_log_probabilities
from .targets import Signal


@dataclass
class Samples:
    """Turns to learn from, one in each row. Values are in units of 40 points."""

    observations: Tensor
    masks: Tensor
    privileged: Tensor  # the hidden cards, for the critic alone
    actions: Tensor  # whole turns
    log_probabilities: Tensor  # of those actions, when they were taken
    expected_leads: Tensor  # at the round's end, as the critic saw it then
    advantages: Tensor
    margin_returns: Tensor  # [turns, colors]
    win_returns: Tensor
    luck_targets: Tensor  # [turns, colors]

    def __len__(self) -> int:
        return len(self.actions)

    def take(self, rows: Tensor) -> "Samples":
        return Samples(**{name: field.index_select(0, rows) for name, field in vars(self).items()})


class Rollout(NamedTuple):
    turns: dict[str, Tensor]  # the fields of `Samples` that are no targets, [steps, games, ...]
    margin: Signal  # by colour
    win: Signal
    players: Tensor  # [steps + 1, games]
    finished: list[Finished]


class Collector:
    """With an `opponent`, the network has seat 0 of the even games and seat 1 of the odd."""

    def __init__(
        self,
        games: VectorGame,
        network: Network,
        rng: np.random.Generator,
        opponent: BatchAgent | None,
    ) -> None:
        self.games, self.network, self.rng, self.opponent = games, network, rng, opponent
        self.device = network.head.weight.device
        self.seats = np.arange(games.num_envs) % 2

    @torch.no_grad()
    def collect(self, horizon: int, subtract_luck: bool = True) -> Rollout:
        turns, estimates, outcomes, finished = [], [], [], []
        for step in range(horizon + 1):
            turn, estimate, actions = self._decide()
            estimates.append(estimate)
            if step < horizon:  # the last step gives its values alone
                turns.append(turn)
                outcomes.append(self._play(actions))
                finished.append(self.games.finished)
        estimate, outcome = _stacked(estimates), _stacked(outcomes)
        margin, win = (
            Signal(
                rewards=outcome[f"{kind}_rewards"],
                luck=estimate[f"{kind}_luck"][:-1] * subtract_luck,
                discounts=outcome[f"{kind}_discounts"],
                values=estimate[f"{kind}_values"],
            )
            for kind in ("margin", "win")
        )
        return Rollout(_stacked(turns), margin, win, estimate["players"], finished)

    def _decide(self) -> tuple[dict[str, Tensor], dict[str, Tensor], Array]:
        games, network = self.games, self.network
        observations, masks = map(self._tensor, games.observe().values())
        privileged, players = self._tensor(games.batch.hidden()), games.player
        outputs = network.outputs(observations, masks, privileged)
        chosen = self._choose(outputs, masks)
        actions = self._tensor(chosen)

        luck = network.draw_luck(outputs.critic_features, observations, privileged, actions)
        leads = (games.scores @ [1, -1] * (1 - 2 * players)).astype(np.float32)
        expected_leads = self._tensor(leads / POINTS_PER_UNIT) + outputs.margins.sum(1)
        win_values, slopes = network.win_value(observations, expected_leads)
        turn = {
            "observations": observations,
            "masks": masks,
            "privileged": privileged,
            "actions": actions,
            "log_probabilities": TurnDistribution.of(outputs, masks, actions).taken,
            "expected_leads": expected_leads,
        }
        estimate = {
            "players": self._tensor(players),
            "margin_values": outputs.margins,
            "margin_luck": luck,
            "win_values": win_values[:, None],
            "win_luck": (slopes * luck.sum(1))[:, None],
        }
        return turn, estimate, chosen

    def _choose(self, outputs: Outputs[Tensor], masks: Tensor) -> Array:
        cards = self._sample(outputs.card_logits.log_softmax(1))
        draws = self._sample(draw_log_probabilities(outputs, masks, self._tensor(cards)))
        actions = join_turn(cards, DRAW_DECK + draws, self.games.options.rules.colors)
        if self.opponent and len(rows := np.flatnonzero(self.games.player != self.seats)):
            actions[rows] = self.opponent.turns(self.games.batch, rows)
        return actions

    def _play(self, actions: Array) -> dict[str, Tensor]:
        batch, players = self.games.batch, self.games.player
        cards, _ = split_turn(actions, batch.rules.colors)
        colors = color_of(batch.games["hands"][batch.rows, players, cards % HAND_SIZE])
        rewards, done = self.games.step(actions)

        margin_rewards = np.zeros((len(actions), batch.rules.colors), np.float32)
        margin_rewards[batch.rows, colors] = rewards[batch.rows, players] / POINTS_PER_UNIT
        win_rewards, ended = np.zeros((len(actions), 1), np.float32), self.games.finished
        win_rewards[ended.rows, 0] = np.sign(ended.scores @ [1, -1]) * (1 - 2 * players[ended.rows])
        # A colour's margin ends with the round, and the win with the game.
        return {
            "margin_rewards": self._tensor(margin_rewards),
            "margin_discounts": self._tensor(batch.games["turn"][:, None] > 0),
            "win_rewards": self._tensor(win_rewards),
            "win_discounts": self._tensor(~done[:, None]),
        }

    def _sample(self, log_probabilities: Tensor) -> Array:
        cumulative = log_probabilities.exp().cpu().numpy().cumsum(axis=1)
        threshold = self.rng.random((len(cumulative), 1)) * cumulative[:, -1:]
        return (cumulative > threshold).argmax(axis=1)

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def _stacked(steps: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    return {name: torch.stack([step[name] for step in steps]) for name in steps[0]}
