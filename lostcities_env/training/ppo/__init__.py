"""PPO on both seats of a batch of games. Subclass `PpoLearner` for an algorithm of your own."""

from .learner import PpoLearner
from .losses import Loss
from .rollout import Samples

__all__ = ["Loss", "PpoLearner", "Samples"]
