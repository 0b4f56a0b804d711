"""PPO that learns from both seats of a `VectorGame`."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from ..agents.policy_file import Weights
from ..agents.specs import batch_agent
from ..game import codec, seeds
from ..game.vector import VectorGame
from .config import Config
from .hardware import uses_bfloat16
from .metrics import game_metrics
from .network import Network, log_policy
from .rollout import Collector, Samples
from .schedule import Schedule
from .soap import OPTIMIZERS
from .team import Team

LOSS_METRICS = (
    "policy_loss",
    "value_loss",
    "luck_loss",
    "belief_loss",
    "entropy",
    "kl",
    "clip_fraction",
)
_TOTAL_SHARE = 0.8  # of the critic's loss; the rest is on each colour's own error


def _color_loss(errors: Tensor) -> Tensor:
    """Advantages use the colours' total, and a card in one colour changes what the others give."""
    return torch.lerp(errors.square().sum(1), errors.sum(1).square(), _TOTAL_SHARE).mean()


class SelfPlayLearner:
    def __init__(self, config: Config, start: Weights, team: Team, device: torch.device) -> None:
        self.config, self.team, self.device = config, team, device
        self.network = Network.of(start).to(device)
        self.optimizer = OPTIMIZERS[config.ppo.optimizer](self.network.parameters())
        self.bfloat16 = uses_bfloat16(config.network, device)

        seed = seeds.derive(config.seed, f"worker {team.rank}")
        self.rng = np.random.default_rng(seed)
        opponent = batch_agent(config.opponent) if config.opponent else None
        self.opponent_rng = np.random.default_rng(seeds.derive(seed, "opponent"))
        if opponent:
            opponent.rng = self.opponent_rng
        env = config.env
        color_counts = (5, 6) if env.both_colors else (env.colors,)
        self.collectors = []
        for colors in color_counts:
            games = VectorGame(
                env.num_envs // len(color_counts),
                seeds.derive(seed, f"training with {colors} colours"),
                colors=colors,
                rounds=env.rounds,
                piles_close_after=env.piles_close_after,
                whole_turn=True,
                reward="score",
                on_illegal="raise",
            )
            self.collectors.append(Collector(games, self.network, self.rng, opponent))

    def update(self, schedule: Schedule) -> tuple[int, dict[str, float]]:
        """Collect one rollout and learn from it. Returns this worker's turns, and metrics."""
        ppo, rollouts, finished = self.config.ppo, [], []
        for_win = ppo.objective == "win" and not schedule.shapes  # shaping acts on the margin
        for collector in self.collectors:
            collector.games.set_shaping(schedule.expedition_cost, schedule.wager_bonus)
            with self._precision():
                samples, ended = collector.collect(ppo, for_win)
            advantage = samples.targets.advantage
            advantage.sub_(advantage.mean()).div_(advantage.std(correction=0) + 1e-8)
            advantage -= ppo.stall_penalty * (samples.inputs.draws[:, 0] != 0)
            rollouts.append(samples)
            finished += ended

        self.optimizer.param_groups[0]["lr"] = schedule.learning_rate
        # Every worker must take the same number of steps, however many samples it has.
        planned = (
            self.collectors[0].games.num_envs * ppo.horizon // (2 if self.config.opponent else 1)
        )
        steps, measured = max(planned // ppo.minibatch, 1), []
        for _ in range(ppo.epochs):
            orders = [self._shuffled(samples).tensor_split(steps) for samples in rollouts]
            for step in range(steps):
                for samples, order in zip(rollouts, orders, strict=True):
                    measured.append(self._learn(samples.take(order[step]), schedule))

        losses = dict(zip(LOSS_METRICS, torch.stack(measured).mean(0).tolist(), strict=True))
        turns = self.config.env.num_envs * ppo.horizon
        return turns, losses | game_metrics(finished, self.config.env.rounds)

    def _learn(self, samples: Samples, schedule: Schedule) -> Tensor:
        (inputs, targets), ppo, network = samples, self.config.ppo, self.network
        with self._precision():
            h = network.trunk(inputs.colors, inputs.table)
            card_logits, draw_logits = network.logits(h, inputs.places)
            judged = network.judge(h, inputs.hidden)
            margins = network.margins(judged)
            luck = network.draw_luck(judged, inputs.laid, inputs.surprise)
            belief = network.belief(h).float() + inputs.prior
        card_log_p = log_policy(card_logits, inputs.card_mask)
        draw_log_p = log_policy(draw_logits, inputs.draw_mask)
        log_p = card_log_p.gather(1, inputs.cards) + draw_log_p.gather(1, inputs.draws)

        log_ratio = log_p[:, 0] - targets.log_p
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - ppo.clip, 1 + ppo.clip)
        policy_loss = -torch.min(ratio * targets.advantage, clipped * targets.advantage).mean()
        both = torch.cat([card_log_p, draw_log_p], dim=1)
        entropy = -(both.exp() * both).sum() / len(both)
        # Entropy's pull on a move vanishes with its probability. This one's does not, so a move
        # that is bad for a beginner, such as a wager, is still tried once it would pay.
        barrier = (both * torch.cat([inputs.card_mask, inputs.draw_mask], dim=1)).sum() / len(both)

        result, _ = network.win_value(inputs.table, targets.expected_lead)
        value_loss = _color_loss(margins - targets.returns[:, :-1])
        value_loss += (result - targets.returns[:, -1]).square().mean()
        luck_loss = _color_loss(luck - targets.luck)

        # Cross-entropy over the unseen cards, each of which is in the deck or the other hand.
        belief_loss = (inputs.deck * belief - inputs.unseen * logsigmoid(belief)).sum() / len(luck)

        critic_loss = value_loss + ppo.subtract_luck * luck_loss + ppo.belief_weight * belief_loss
        exploration = schedule.entropy_weight * (entropy + ppo.barrier * barrier)
        loss = policy_loss - exploration + ppo.value_weight * critic_loss
        self._descend(loss)
        with torch.no_grad():
            kl, clip_fraction = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
            return torch.stack(
                [policy_loss, value_loss, luck_loss, belief_loss, entropy, kl, clip_fraction]
            )

    def _descend(self, loss: Tensor) -> None:
        parameters = self.optimizer.param_groups[0]["params"]
        gradient = torch.cat([g.flatten() for g in torch.autograd.grad(loss, parameters)])
        self.team.average(gradient)
        if not math.isfinite(norm := float(gradient.norm())):
            raise FloatingPointError("the loss or its gradient is not finite")
        gradient *= min(self.config.ppo.max_grad_norm / (norm + 1e-6), 1)
        for parameter, part in zip(
            parameters, gradient.split([p.numel() for p in parameters]), strict=True
        ):
            parameter.grad = part.view_as(parameter)
        self.optimizer.step()

    def _shuffled(self, samples: Samples) -> Tensor:
        return torch.from_numpy(self.rng.permutation(len(samples.targets.log_p))).to(self.device)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def weights(self) -> Weights:
        return self.network.weights()

    def state(self) -> dict[str, Any]:
        return {
            "network": self.network.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "rngs": [rng.bit_generator.state for rng in (self.rng, self.opponent_rng)],
            "games": [torch.tensor(codec.raw(c.games.batch.games)) for c in self.collectors],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.rng.bit_generator.state, self.opponent_rng.bit_generator.state = state["rngs"]
        for collector, games in zip(self.collectors, state["games"], strict=True):
            codec.raw(collector.games.batch.games)[:] = games.numpy()
