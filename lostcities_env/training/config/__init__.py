"""What a run is asked to do: the config's model, and its loader."""

from .loader import ConfigLike, Overrides, dump_config, load_config, packaged_configs
from .model import Config

__all__ = ["Config", "ConfigLike", "Overrides", "dump_config", "load_config", "packaged_configs"]
