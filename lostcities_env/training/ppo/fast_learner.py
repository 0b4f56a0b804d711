"""What `trainer: selfplay` runs on a CPU in float32: `PpoLearner`, with the network in NumPy.

It stands in for the collector's forward pass and for `learn`, and it stops the run if its first
gradient is not the one that `PpoLearner.learn` takes.
"""

import copy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..._core.state import Array
from ...errors import TrainingError
from ...game.vector import VectorGame
from ..learner import Schedule, Setup
from ..tensors import split_like
from .by_hand import Arrays, ByHand, arrays_of, compile_kernels
from .learner import PpoLearner
from .rollout import Collector, Decide, Samples

_TRIALS = 3
_TRIAL_TURNS = 64
_TOLERANCE = 1e-3  # of a tensor's gradient; rounding gives about a thousandth of that
_NEGLIGIBLE = 1e-6  # of the whole gradient


class FastCollector(Collector):
    """A `Collector` that runs our layers in NumPy. A user's encoder stays in torch."""

    def _decider(self, uniforms: Array) -> Decide:
        passes = ByHand(self.network, arrays_of(self.network))
        return lambda step, seen, theirs: passes.decide(seen, uniforms[step], theirs)


class _Reference(PpoLearner):
    """`PpoLearner` on a copy of a network, which notes its gradient and takes no step."""

    def __init__(self, learner: PpoLearner) -> None:
        self.config = learner.config
        self.device = learner.device
        self._bfloat16 = False
        # In float64, torch's settings for faster products cannot round the result.
        self.network = copy.deepcopy(learner.network).double()

    def _parameters(self) -> list[Tensor]:
        return list(self.network.parameters())

    def _descend(self, gradient: Tensor) -> Tensor:
        self.gradient = gradient
        return gradient.norm()


class FastPpoLearner(PpoLearner):
    """The same algorithm, without torch's overhead. A user's encoder learns by autograd."""

    def __init_subclass__(cls) -> None:
        raise TypeError("subclass PpoLearner, since the fast learner would skip your methods")

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.network.float()  # whatever torch's default type is
        self._arrays = arrays_of(self.network)
        self._is_checked = False
        if not self.network.shape.encoder:
            self.gradient_path = "by hand"
        compile_kernels(self.network.shape)

    def learn(self, batch: Samples, schedule: Schedule) -> dict[str, Tensor]:
        if self.network.shape.encoder or not len(batch):
            return super().learn(batch, schedule)
        if not self._is_checked:
            self._require_autograds_gradient(batch, schedule)
            self._is_checked = True
        gradients, metrics = self._gradients_by_hand(batch, schedule)
        gradient = np.concatenate([gradients[name] for name in self._arrays], axis=None)
        metrics["grad_norm"] = float(self._descend(torch.from_numpy(gradient)))
        values = torch.tensor(list(metrics.values()))
        return dict(zip(metrics, values, strict=True))

    def _new_collector(self, games: VectorGame) -> Collector:
        return FastCollector(games, self.network, self.rng)

    def _gradients_by_hand(
        self, batch: Samples, schedule: Schedule
    ) -> tuple[Arrays, dict[str, float]]:
        """The loss's gradient by each tensor's name, and its metrics."""
        fields = {name: field.numpy() for name, field in vars(batch).items()}
        passes = ByHand(self.network, self._arrays, learn=True)
        return passes.gradients(fields, self.config.ppo, schedule.entropy_weight)

    def _require_autograds_gradient(self, batch: Samples, schedule: Schedule) -> None:
        """Raise unless the gradient by hand is autograd's, on some part of this minibatch.

        Rounding can put a unit on the other side of a ReLU's kink, so one part may differ by
        chance. Another loss differs on all of them.
        """
        rows = torch.arange(min(len(batch), _TRIALS * _TRIAL_TURNS))
        for part in rows.tensor_split(min(_TRIALS, len(rows))):
            trial = batch.take(part)
            # Every ratio is 1 in a first step, so these offsets bring the clipping into play.
            offsets = 2 * self.config.ppo.clip * part.float().cos()
            trial = replace(trial, log_probabilities=trial.log_probabilities + offsets)
            difference = self._difference_from_autograd(trial, schedule)
            if difference is None:
                return
        raise TrainingError(
            f"the fast learner of 'trainer: selfplay' disagrees with PpoLearner.loss on "
            f"{difference}. If you have changed the loss or the network, train by autograd, with "
            "trainer=lostcities_env.training.ppo:PpoLearner"
        )

    def _difference_from_autograd(self, batch: Samples, schedule: Schedule) -> str | None:
        """The first metric or gradient in which the two ways differ, in words."""
        gradients, metrics = self._gradients_by_hand(batch, schedule)
        reference = _Reference(self)
        exact_metrics = reference.learn(batch, schedule)
        if unshared := exact_metrics.keys() ^ {*metrics, "grad_norm"}:
            return f"the term '{min(unshared)}'"

        negligible = _NEGLIGIBLE * reference.gradient.norm()
        exact = split_like(reference.gradient, self._arrays.values())
        for name, expected in zip(self._arrays, exact, strict=True):
            error = (torch.from_numpy(gradients[name]) - expected).norm()
            if error > _TOLERANCE * expected.norm() + negligible:
                return f"the gradient of {name}"
        return None
