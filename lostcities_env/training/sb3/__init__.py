"""The parts of the `sb3` trainer, for use in your own Stable-Baselines3 scripts."""

from ...errors import needs_extra

with needs_extra("train", "Stable-Baselines3 support"):
    from .callbacks import EvaluationCallback, SelfPlayCallback, ShapingCallback
    from .export import load, save_policy, to_agent
    from .policy import ColorSharingPolicy
    from .vec_env import LostCitiesVecEnv

__all__ = [
    "ColorSharingPolicy",
    "EvaluationCallback",
    "LostCitiesVecEnv",
    "SelfPlayCallback",
    "ShapingCallback",
    "load",
    "save_policy",
    "to_agent",
]
