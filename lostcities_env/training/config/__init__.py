"""What a run is asked to do: the config's model, its loader, and the schedules that follow."""

from .loader import ConfigLike, Overrides, dump_config, load_config, packaged_configs
from .model import Config
from .schedule import Schedule

__all__ = [
    "Config",
    "ConfigLike",
    "Overrides",
    "Schedule",
    "dump_config",
    "load_config",
    "packaged_configs",
]
