"""PPO on both seats of a batch of games. Subclass `PpoLearner` for an algorithm of your own."""

from ...agents.policy.architecture import Outputs
from ..network import turn_log_probabilities
from .learner import PpoLearner
from .losses import Loss
from .mmd import MmdLearner
from .rollout import Collector, Rollout, Samples, Turns
from .targets import Signal

__all__ = [
    "Collector",
    "Loss",
    "MmdLearner",
    "Outputs",
    "PpoLearner",
    "Rollout",
    "Samples",
    "Signal",
    "Turns",
    "turn_log_probabilities",
]
