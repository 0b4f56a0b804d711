"""How a rollout's samples are split into gradient steps."""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter

import numpy as np
import torch

from ..config.model import MAX_MINIBATCH, SELF, Config
from .rollout import Samples


def minibatch_size(config: Config) -> int:
    """The samples in each gradient step, once a rollout is split evenly."""
    sizes = [samples // _steps(samples, config) for samples in _planned_samples(config)]
    # Where the sizes differ with the colours, this one gives each the same number of steps again.
    large_enough = [size for size in sizes if size >= config.ppo.minibatch]
    size = min(large_enough, default=max(sizes))
    return min(max(size, 2), MAX_MINIBATCH)


def shuffled(parts: list[Samples], config: Config, rng: np.random.Generator) -> Iterator[Samples]:
    """Yield the minibatches of an update. Every worker gets as many, however many samples it has.

    Each part has its own number of colours, so the parts take turns, at an even pace.
    """
    counts = [_steps(samples, config) for samples in _planned_samples(config)]
    for _ in range(config.ppo.epochs):
        minibatches = []
        for part, steps in zip(parts, counts, strict=True):
            order = torch.from_numpy(rng.permutation(len(part))).to(part.actions.device)
            for step, rows in enumerate(order.tensor_split(steps)):
                due = (step + 0.5) / steps  # as a share of the pass
                minibatches.append((due, part, rows))
        for _due, part, rows in sorted(minibatches, key=itemgetter(0)):
            yield part.take(rows)


def _planned_samples(config: Config) -> list[int]:
    """The network's own turns in one rollout, for each number of colours.

    They are both seats' against `self`, and else one seat's.
    """
    shares = config.opponent or {SELF: 1}
    games = Counter[int]()
    against_self = shares.get(SELF, 0) / sum(shares.values()) if isinstance(shares, dict) else 0
    for rules, count in config.env.games.items():
        games[rules.colors] += count
    return [int(count * config.ppo.horizon * (1 + against_self) / 2) for count in games.values()]


def _steps(samples: int, config: Config) -> int:
    return max(samples // config.ppo.minibatch, 1)
