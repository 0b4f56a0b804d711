"""An algorithm of your own: magnetic mirror descent (Sokota et al., 2023) with a moving magnet.

    maximise  E[advantage] - pull * KL(policy || magnet) - KL(policy || old policy) / eta

The packaged `mmd` has the other two terms, and a uniform magnet as its entropy bonus. This adds a
magnet that slowly follows the policy.

From the top of the repository: lostcities train mmd trainer=training.magnet:Magnet
"""

import copy

import torch

from lostcities_env.training.ppo import MmdLearner, turn_log_probabilities


class Magnet(MmdLearner):
    def __init__(self, setup, pull=0.05, pace=0.1):
        super().__init__(setup)
        self.pull = pull
        self.pace = pace
        self.magnet = copy.deepcopy(self.network).eval().requires_grad_(False)

    def loss(self, batch, outputs, schedule):
        own = turn_log_probabilities(outputs, batch.masks)
        gaps = (own - self.magnet(batch.observations, batch.masks)) * batch.masks
        kl = (own.exp() * gaps).sum(1).mean()
        return super().loss(batch, outputs, schedule).plus("magnet_kl", kl, self.pull)

    def update(self, schedule):
        result = super().update(schedule)
        with torch.no_grad():
            for slow, fast in zip(self.magnet.parameters(), self.network.parameters(), strict=True):
                slow.lerp_(fast, self.pace)
        return result

    def state(self):
        return super().state() | {"magnet": self.magnet.state_dict()}

    def restore(self, state):
        super().restore(state)
        self.magnet.load_state_dict(state["magnet"])
