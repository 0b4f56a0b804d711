"""`trainer: sb3`: sb3-contrib's own `MaskablePPO`, driven one rollout at a time."""

import math
from dataclasses import asdict
from statistics import fmean
from typing import Any, cast

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from ...agents.policy import Policy
from ...agents.policy.architecture import POINTS_PER_UNIT
from ...agents.policy.file import Weights
from ...game import seeds
from ...game.vector import Finished
from ..config.schedule import Schedule
from ..learner import Setup
from ..metrics import game_metrics
from ..network import as_arrays, as_tensors, own_network, weights_of
from ..ppo.soap import OPTIMIZERS
from .policy import ColorSharingPolicy
from .selves import EarlierSelves
from .vec_env import LostCitiesVecEnv

_LOGGED = {
    "policy_loss": "train/policy_gradient_loss",
    "value_loss": "train/value_loss",
    "entropy": "train/entropy_loss",
    "kl": "train/approx_kl",
    "clip_fraction": "train/clip_fraction",
}


class _GameCounter(BaseCallback):
    def __init__(self, env: LostCitiesVecEnv) -> None:
        super().__init__()
        self.env = env
        self.finished: list[Finished] = []

    def _on_step(self) -> bool:
        self.finished.append(self.env.env.finished)
        return True


class _GradientNorms:
    """SB3 clips a gradient without keeping its norm, so hooks measure it on the way."""

    def __init__(self, optimizer: torch.optim.Optimizer) -> None:
        self._squares: list[torch.Tensor] = []
        self._norms: list[float] = []
        optimizer.register_step_post_hook(self._end_step)
        for parameter in optimizer.param_groups[0]["params"]:
            if parameter.requires_grad:
                parameter.register_hook(lambda grad: self._squares.append(grad.square().sum()))

    def take_mean(self) -> float:
        mean, self._norms = fmean(self._norms), []
        return mean

    def _end_step(self, *_: Any) -> None:
        self._norms.append(float(torch.stack(self._squares).sum().sqrt()))
        self._squares.clear()


class Sb3Learner:
    def __init__(self, setup: Setup) -> None:
        config, start = setup.config, own_network(setup.weights)
        self.config, ppo = config, config.ppo
        by_margin = ppo.objective == "margin"
        self.env = LostCitiesVecEnv(
            config.env.num_envs,
            opponent=setup.opponent or "random",  # until the pool takes over
            **asdict(config.env.rules),
            reward="score" if by_margin else "win",
            reward_scale=1 / POINTS_PER_UNIT if by_margin else 1.0,
            on_illegal="raise",
        )
        self.model = MaskablePPO(
            ColorSharingPolicy,
            self.env,
            n_steps=ppo.horizon,
            batch_size=ppo.minibatch,
            n_epochs=ppo.epochs,
            gamma=1.0,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip,
            vf_coef=ppo.value_weight,
            max_grad_norm=ppo.max_grad_norm,
            policy_kwargs={**start.shape.settings(), "optimizer_class": OPTIMIZERS[ppo.optimizer]},
            device=setup.device,
        )
        self.model.set_logger(Logger(folder=None, output_formats=[]))
        self.policy = cast(ColorSharingPolicy, self.model.policy)
        network = self.policy.network
        network.load_state_dict(as_tensors(start))
        network.heads = config.trained_heads
        torch.nn.init.zeros_(network.critic_hidden.weight)  # this critic sees no hidden cards
        self._gradient_norms = _GradientNorms(self.policy.optimizer)
        self.turns = 0
        self._begin([start])

    def _begin(self, selves: list[Weights]) -> None:
        """Seeded by the turns so far, so that a resumed run gets new deals."""
        seed = seeds.derive(self.config.seed, f"sb3 from turn {self.turns}")
        self.env.seed(seed)
        self.selves = EarlierSelves(self.config.pool.size)
        self._add_selves(selves)

    def _add_selves(self, selves: list[Weights]) -> None:
        if self.config.opponent is None:
            self.selves.seat(self.env, [Policy(past, "self", temperature=1) for past in selves])

    def update(self, schedule: Schedule) -> tuple[int, dict[str, float]]:
        config, model, counter = self.config, self.model, _GameCounter(self.env)
        model.lr_schedule = lambda _remaining: schedule.learning_rate
        model.ent_coef = schedule.entropy_weight
        self.env.set_shaping(schedule.expedition_cost, schedule.wager_bonus)
        in_play = self._turns_in_play()
        steps = config.ppo.horizon * config.env.num_envs
        model.learn(steps, counter, reset_num_timesteps=False)

        ended = sum(int(part.turns.sum()) for part in counter.finished)
        turns = ended + self._turns_in_play() - in_play
        if self.turns // config.pool.every < (self.turns + turns) // config.pool.every:
            self._add_selves([self.weights()])
        self.turns += turns

        metrics = {name: float(model.logger.name_to_value[key]) for name, key in _LOGGED.items()}
        metrics["entropy"] *= -1
        metrics["grad_norm"] = self._gradient_norms.take_mean()
        if math.isfinite(explained := model.logger.name_to_value["train/explained_variance"]):
            metrics["explained_variance"] = float(explained)
        return turns, metrics | game_metrics(counter.finished, config.env.rounds)

    def _turns_in_play(self) -> int:
        return int(self.env.env.batch.turns.sum()) if self.model.num_timesteps else 0

    def weights(self) -> Weights:
        return weights_of(self.policy.network)

    def state(self) -> dict[str, Any]:
        return {
            "network": self.policy.network.state_dict(),
            "optimizer": self.policy.optimizer.state_dict(),
            "turns": self.turns,
            "selves": [as_tensors(past.weights) for past in self.selves.agents],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.policy.network.load_state_dict(state["network"])
        self.policy.optimizer.load_state_dict(state["optimizer"])
        self.turns = state["turns"]
        self._begin(
            [self.weights()._replace(tensors=as_arrays(tensors)) for tensors in state["selves"]]
        )
