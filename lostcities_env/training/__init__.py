"""Training. Only this package imports torch, and only once a run starts."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import needs_extra
from .config import Config, ConfigLike, Overrides, load_config
from .runs.run import Run

__all__ = ["Config", "Run", "load_config", "train"]


def train(
    config: ConfigLike,
    out: str | os.PathLike[str],
    overrides: Overrides | None = None,
    resume: bool = False,
    on_metrics: Callable[[dict[str, Any]], Any] | None = None,
) -> Run:
    """Train into the folder `out`.

    `config` is a YAML file, the name of a packaged one, or a mapping. `overrides` is a mapping of
    dotted keys, or a list of "KEY=VALUE". `on_metrics(row)` may return False to save and stop.
    """
    resolved = load_config(config, overrides)
    with needs_extra("train", "training"):
        from .runs.launch import launch
    return launch(resolved, Path(out).expanduser(), resume, on_metrics)
