"""`trainer: sb3`: sb3-contrib's own `MaskablePPO`, driven one rollout at a time."""

import math
from statistics import fmean
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from ...agents.policy.architecture import POINTS_PER_UNIT
from ...agents.policy.file import Weights
from ...game import seeds
from ..config import Config
from ..learner import Schedule, Setup
from ..metrics import Ended, game_metrics
from ..network import as_tensors, weights_of
from ..opponents import needs_whole_games
from ..ppo.soap import OPTIMIZERS
from ..tensors import stored_games
from .policy import ColorSharingPolicy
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
        self.ended: list[Ended] = []

    def _on_step(self) -> bool:
        games = self.env.env.finished
        seats = [self.locals["infos"][row]["seat"] for row in games.rows]
        own_seats = np.eye(2, dtype=np.bool_)[seats]
        self.ended.append(Ended(games, own_seats, self.env.rules.rounds))
        return True


class _GradientNorms:
    """Measures each gradient's norm through hooks, since SB3 clips it without keeping the norm."""

    def __init__(self, optimizer: torch.optim.Optimizer) -> None:
        self._squares: list[torch.Tensor] = []
        self._norms: list[float] = []
        optimizer.register_step_post_hook(self._end_step)
        for parameter in optimizer.param_groups[0]["params"]:
            if parameter.requires_grad:
                parameter.register_hook(lambda grad: self._squares.append(grad.square().sum()))

    def take_mean(self) -> float:
        mean = fmean(self._norms)
        self._norms = []
        return mean

    def _end_step(self, *_: Any) -> None:
        self._norms.append(float(torch.stack(self._squares).sum().sqrt()))
        self._squares.clear()


class _OngoingEnv(LostCitiesVecEnv):
    """An environment whose reset deals nothing, so that SB3 goes on with a checkpoint's games."""

    def reset(self) -> Any:
        batch = self.env.batch
        return batch.observe(batch.rows, whole_turn=True, seats=self.env.seats)


class Sb3Learner:
    gradient_path = "autograd"

    def __init__(self, setup: Setup) -> None:
        config = setup.config
        start = Weights.of(setup.weights)
        self.config = config
        ppo = config.ppo
        by_margin = ppo.objective == "margin"
        self.env = _OngoingEnv(
            config.env.num_envs,
            opponent=setup.opponent,
            rules=config.env.rules,
            reward="score" if by_margin else "win",
            reward_scale=1 / POINTS_PER_UNIT if by_margin else 1.0,
            on_illegal="raise",
            observation_dtype="int8",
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
        self.turns = self._turns_in_play = 0
        self.env.env.reset(seed=seeds.derive(config.seed, "sb3 from turn 0"))

    @staticmethod
    def minibatch_of(config: Config) -> int:
        return min(config.ppo.minibatch, config.ppo.horizon * config.env.num_envs)

    def update(self, schedule: Schedule) -> tuple[int, dict[str, float]]:
        config = self.config
        model = self.model
        counter = _GameCounter(self.env)
        model.lr_schedule = lambda _remaining: schedule.learning_rate
        model.ent_coef = schedule.entropy_weight
        self.env.set_shaping(schedule.expedition_cost, schedule.wager_bonus)
        games = self.env.env
        # The opponent is seeded from a generator that checkpoints hold, so a resume is exact.
        games.seed_opponent(int(games.np_random.integers(2**63)))
        model.learn(config.ppo.horizon * config.env.num_envs, counter, reset_num_timesteps=False)

        ended = sum(int(step.games.turns.sum()) for step in counter.ended)
        before = self._turns_in_play
        self._turns_in_play = int(games.batch.turns.sum())
        turns = ended + self._turns_in_play - before
        self.turns += turns

        metrics = {name: float(model.logger.name_to_value[key]) for name, key in _LOGGED.items()}
        metrics["entropy"] *= -1
        metrics["grad_norm"] = self._gradient_norms.take_mean()
        explained = model.logger.name_to_value["train/explained_variance"]
        if math.isfinite(explained):
            metrics["explained_variance"] = float(explained)
        return turns, metrics | game_metrics(counter.ended)

    def weights(self) -> Weights:
        return weights_of(self.policy.network)

    def state(self) -> dict[str, Any]:
        games = self.env.env
        return {
            "network": self.policy.network.state_dict(),
            "optimizer": self.policy.optimizer.state_dict(),
            "turns": self.turns,
            "turns_in_play": self._turns_in_play,
            "games": stored_games(games.batch),
            "seats": games.seats.tolist(),
            "rng": games.np_random.bit_generator.state,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.policy.network.load_state_dict(state["network"])
        self.policy.optimizer.load_state_dict(state["optimizer"])
        self.turns = state["turns"]
        self._turns_in_play = state["turns_in_play"]
        games = self.env.env
        games.batch.restore(state["games"])
        games.seats[:] = state["seats"]
        games.np_random.bit_generator.state = state["rng"]
        if needs_whole_games(games.opponent):
            games.batch.restart()
            games.opponent.play_seats(games.batch, 1 - games.seats, games.batch.rows)
            self._turns_in_play = 0
