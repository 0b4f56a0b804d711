"""The PPO learner: collect a rollout, compute its targets, and take gradient steps on a loss."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..._core.actions import DRAW_DECK, split_turn
from ...agents.policy import Weights
from ...agents.policy.architecture import (
    COLOR,
    PRIVILEGED,
    Outputs,
    color_blocks,
    privileged_blocks,
)
from ...game import seeds
from ...game.vector import VectorGame
from ..config.model import Config
from ..hardware import game_threads, uses_bfloat16
from ..learner import Schedule, Setup
from ..metrics import Ended, game_metrics, suffixed
from ..network import network_of, weights_of
from ..network.distribution import TurnDistribution
from ..opponents import needs_whole_games
from ..tensors import split_like, stored_games
from . import losses
from .losses import Loss
from .minibatches import minibatch_size, shuffled
from .rollout import Collector, Rollout, Samples
from .soap import OPTIMIZERS
from .targets import compute_targets, normalized


class PpoLearner:
    """PPO on both seats of a `VectorGame`, in torch. Each step of `update` is a method to override.

    This class defines the algorithm. On a CPU, `trainer: selfplay` runs a faster equivalent in
    NumPy, which stops if its gradient is not that of `loss`.
    """

    gradient_path = "autograd"  # a run records it
    takes_weights = True  # it starts from `setup.weights`, whatever a subclass then changes

    def __init__(self, setup: Setup) -> None:
        config = setup.config
        self.config = config
        self.workers = setup.workers
        self.device = setup.device
        weights = Weights.of(setup.weights)._replace(heads=config.trained_heads)
        self.network = network_of(weights)
        self.network.to(self.device)
        self.network.rules = config.env.real_rules[0]
        trainable = [weight for weight in self.network.parameters() if weight.requires_grad]
        self.optimizer = OPTIMIZERS[config.ppo.optimizer](trainable, lr=config.ppo.learning_rate)
        self._bfloat16 = uses_bfloat16(config.network, self.device)

        seed = seeds.derive(config.seed, f"worker {self.workers.rank}")
        self.rng = np.random.default_rng(seed)
        self._opponent = setup.opponent
        self._opponent_rng = np.random.default_rng(seeds.derive(seed, "opponent"))
        self.collectors = [self._new_collector(games) for games in self._new_games(seed)]

    @staticmethod
    def minibatch_of(config: Config) -> int:
        return minibatch_size(config)

    def update(self, schedule: Schedule) -> tuple[int, dict[str, float]]:
        """Collect one rollout and learn from it. Returns this worker's turns, and metrics."""
        self.network.eval()
        by_colors = defaultdict(list)  # only samples with one number of colours fit in a batch
        ended_by_rules = []
        for collector in self.collectors:
            rules = collector.games.rules
            rollout = self.collect(collector, schedule.under(rules))
            by_colors[rules.colors].append(self.samples(rollout, schedule.under(rules)))
            ended_by_rules.append(_ended(rollout, rules.rounds))
        parts = [Samples.joined(alike) for alike in by_colors.values()]

        self.network.train()
        self._set_learning_rate(schedule.learning_rate)
        step_metrics = []
        for minibatch in shuffled(parts, self.config, self.rng):
            step_metrics.append(self.learn(minibatch, schedule))
        self.workers.broadcast_weights(self.network)  # processors may round differently
        self.workers.broadcast_weights(torch.nn.ParameterList(self._other_parameters()))

        env = self.config.env
        metrics = _means(step_metrics) | _explained_variance(parts)
        metrics |= game_metrics(list(chain.from_iterable(ended_by_rules)))
        if env.is_list:
            for suffix, ended in zip(env.listed_rules, ended_by_rules, strict=True):
                metrics |= suffixed(game_metrics(ended), suffix)
        return env.num_envs * self.config.ppo.horizon, metrics

    def collect(self, collector: Collector, schedule: Schedule) -> Rollout:
        """Play `ppo.horizon` turns of each game."""
        collector.games.set_shaping(schedule.expedition_cost, schedule.wager_bonus)
        ppo = self.config.ppo
        seed = int(self._opponent_rng.integers(2**63))
        opponent = self._opponent.seeded(seed) if self._opponent else None
        with self.precision():
            return collector.collect(ppo.horizon, ppo.subtract_luck, opponent)

    def samples(self, rollout: Rollout, schedule: Schedule) -> Samples:
        """The network's own turns of a rollout, with their targets."""
        ppo = self.config.ppo
        # Shaping acts on the margin alone, so advantages use the margin until it has faded.
        for_win = ppo.objective == "win" and not schedule.is_shaped
        players = rollout.turns.players
        targets = compute_targets(rollout.margin, rollout.win, players, ppo.gae_lambda, for_win)
        known = {name: field[:-1] for name, field in rollout.turns._asdict().items()}
        known |= targets._asdict()
        samples = Samples(**{f.name: known[f.name].flatten(0, 1) for f in fields(Samples)})
        is_own = rollout.own_turns.flatten()
        if not is_own.all():
            samples = samples.take(is_own.nonzero()[:, 0])
        _, draws = split_turn(samples.actions, colors=samples.margin_returns.shape[1])
        stalls = draws != DRAW_DECK
        samples.advantages = normalized(samples.advantages) - ppo.stall_penalty * stalls
        return samples

    def learn(self, batch: Samples, schedule: Schedule) -> dict[str, Tensor]:
        """One gradient step on a minibatch. Returns its metrics."""
        if not len(batch):  # the opponent had every turn, but the other workers await a gradient
            self.step(0 * self.network.head.bias.sum())
            return {}
        with self.precision():
            outputs = self.network.outputs(batch.observations, batch.masks, batch.privileged)
        loss = self.loss(batch, outputs, schedule)
        metrics = loss.metrics | {"grad_norm": self.step(loss.total)}
        return {name: value.detach() for name, value in metrics.items()}

    def loss(self, batch: Samples, outputs: Outputs[Tensor], schedule: Schedule) -> Loss:
        """The loss on a minibatch, given the network's outputs for it."""
        ppo = self.config.ppo
        network = self.network
        with self.precision():
            luck = network.draw_luck(
                outputs.critic_features, batch.observations, batch.privileged, batch.actions
            )
        policy = TurnDistribution.of(outputs, batch.masks, batch.actions)
        log_ratios = policy.taken - batch.log_probabilities
        surrogate = losses.clipped_surrogate(log_ratios, batch.advantages, ppo.clip)
        choices = torch.cat([policy.cards, policy.draws], dim=1)
        entropy = losses.entropy(choices)
        barrier = losses.log_barrier(choices)

        win_values, _ = network.win_value(batch.observations, batch.expected_leads)
        value_loss = losses.color_error(outputs.margins, batch.margin_returns)
        value_loss = value_loss + (win_values - batch.win_returns).square().mean()
        luck_loss = losses.color_error(luck, batch.luck_targets)
        belief_loss = losses.belief_cross_entropy(
            outputs.belief,
            unseen=color_blocks(batch.observations)[..., COLOR["unseen"]],
            in_deck=privileged_blocks(batch.privileged)[..., PRIVILEGED["deck"]],
        )

        critic_loss = value_loss + ppo.subtract_luck * luck_loss + ppo.belief_weight * belief_loss
        exploration = schedule.entropy_weight * (entropy + ppo.barrier * barrier)
        return Loss(
            total=surrogate.total - exploration + ppo.value_weight * critic_loss,
            metrics={
                **surrogate.metrics,
                "entropy": entropy,
                "value_loss": value_loss,
                "luck_loss": luck_loss,
                "belief_loss": belief_loss,
            },
        )

    def step(self, loss: Tensor) -> Tensor:
        """One optimiser step on the workers' mean gradient. Returns its norm before clipping."""
        gradients = torch.autograd.grad(loss, self._parameters(), materialize_grads=True)
        return self._descend(torch.cat([part.flatten() for part in gradients]))

    def precision(self) -> torch.autocast:
        """The context in which the network runs, as `network.precision` asks."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat16)

    def weights(self) -> Weights:
        """The policy as it is now."""
        return weights_of(self.network)

    def state(self) -> dict[str, Any]:
        """All that exact resuming needs. A subclass adds its own, and reads it in `restore`."""
        return {
            "network": self.network.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "other_parameters": [weight.detach() for weight in self._other_parameters()],
            "rngs": [rng.bit_generator.state for rng in (self.rng, self._opponent_rng)],
            "games": [stored_games(collector.games.batch) for collector in self.collectors],
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Go on from a `state()`."""
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        others = state.get("other_parameters", ())
        for weight, saved in zip(self._other_parameters(), others, strict=False):
            weight.detach().copy_(saved)
        self.rng.bit_generator.state, self._opponent_rng.bit_generator.state = state["rngs"]
        for collector, games in zip(self.collectors, state["games"], strict=True):
            collector.games.batch.restore(games)
            if needs_whole_games(self._opponent):
                collector.games.batch.restart()

    def _descend(self, gradient: Tensor) -> Tensor:
        """Average a flat gradient over the workers, clip it, and step. Returns its norm."""
        self.workers.average(gradient)
        parameters = self._parameters()
        norm = gradient.norm()
        size = float(norm)
        if not math.isfinite(size):
            raise FloatingPointError("the loss or its gradient is not finite")
        gradient *= min(self.config.ppo.max_grad_norm / (size + 1e-6), 1)
        for parameter, part in zip(parameters, split_like(gradient, parameters), strict=True):
            parameter.grad = part
        self.optimizer.step()
        return norm

    def _parameters(self) -> list[Tensor]:
        groups = self.optimizer.param_groups
        return [weight for group in groups for weight in group["params"] if weight.requires_grad]

    def _other_parameters(self) -> list[Tensor]:
        """Those that a subclass has given to the optimiser, beside the network's."""
        own = {id(weight) for weight in self.network.parameters()}
        return [weight for weight in self._parameters() if id(weight) not in own]

    def _set_learning_rate(self, rate: float) -> None:
        """Every group follows the schedule. A later one with a rate of its own peaks at that."""
        peak = self.config.ppo.learning_rate
        first, *others = self.optimizer.param_groups
        first["lr"] = rate
        for group in others:
            if "peak_lr" not in group:
                has_own_rate = group["lr"] != self.optimizer.defaults["lr"]
                group["peak_lr"] = group["lr"] if has_own_rate else peak
            group["lr"] = rate * group["peak_lr"] / peak

    def _new_collector(self, games: VectorGame) -> Collector:
        return Collector(games, self.network, self.rng)

    def _new_games(self, seed: int) -> Iterator[VectorGame]:
        env = self.config.env
        for rules, count in env.games.items():
            which = rules if env.is_list else f"{rules.colors} colours"
            yield VectorGame(
                count,
                seeds.derive(seed, f"training with {which}"),
                rules=rules,
                whole_turn=True,
                reward="score",
                on_illegal="raise",
                threads=game_threads(self.device, self.workers.size),
            )


def _means(steps: list[dict[str, Tensor]]) -> dict[str, float]:
    """Each metric's mean over the steps that have it."""
    by_name = defaultdict(list)
    for step in steps:
        for name, value in step.items():
            by_name[name].append(value)
    return {name: float(torch.stack(values).mean()) for name, values in by_name.items()}


def _ended(rollout: Rollout, rounds: int) -> list[Ended]:
    """The games that ended in each step, with the seats that the network had in them."""
    own_seats = rollout.turns.own_seats.cpu().numpy()
    return [
        Ended(games, own_seats[step, games.rows], rounds)
        for step, games in enumerate(rollout.finished)
    ]


def _explained_variance(parts: list[Samples]) -> dict[str, float]:
    returns = torch.cat([part.margin_returns.sum(1) for part in parts])
    values = torch.cat([part.margins.sum(1) for part in parts])
    if len(returns) < 2 or not returns.var():
        return {}
    return {"explained_variance": float(1 - (returns - values).var() / returns.var())}
