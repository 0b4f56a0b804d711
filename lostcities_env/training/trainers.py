"""From a config's `trainer` to what makes its learner."""

from collections.abc import Callable

from .. import user_code
from . import hardware
from .config import Config
from .learner import Learner
from .ppo import MmdLearner, PpoLearner
from .ppo.fast_learner import FastPpoLearner


def learner_class(config: Config) -> Callable[..., Learner]:
    """The class, or the user's callable, that makes a learner from a `Setup`."""
    if config.trainer == "selfplay":
        device = hardware.pick_device(config.device)
        fits_numpy = device.type == "cpu" and not hardware.uses_bfloat16(config.network, device)
        return FastPpoLearner if fits_numpy else PpoLearner
    if config.trainer == "mmd":
        return MmdLearner
    if config.trainer == "sb3":
        from .sb3.learner import Sb3Learner  # SB3 takes a second to import

        return Sb3Learner
    return user_code.resolve(config.trainer)
