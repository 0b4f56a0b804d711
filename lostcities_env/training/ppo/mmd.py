"""`trainer: mmd`: magnetic mirror descent (Sokota et al., 2023)."""

from torch import Tensor

from ...agents.policy.architecture import Outputs
from ..learner import Schedule
from ..network.distribution import TurnDistribution
from . import losses
from .learner import PpoLearner
from .losses import Loss
from .rollout import Samples


class MmdLearner(PpoLearner):
    """Pull the policy toward a magnet, and toward the policy that played the rollout.

    With A the advantages, each update takes gradient steps toward

        argmax over p of  E[A(a), a ~ p] - alpha * KL(p || magnet) - KL(p || p_old) / eta

    The magnet is uniform, so its term is PPO's entropy bonus, and alpha is the annealed
    `ppo.entropy`. 1 / eta is `ppo.kl_weight`. The first term is PPO's clipped surrogate.
    """

    def loss(self, batch: Samples, outputs: Outputs[Tensor], schedule: Schedule) -> Loss:
        policy = TurnDistribution.of(outputs, batch.masks, batch.actions)
        divergence = losses.reverse_kl(policy.taken - batch.log_probabilities)
        ppo_loss = super().loss(batch, outputs, schedule)
        return ppo_loss.plus("reverse_kl", divergence, self.config.ppo.kl_weight)
