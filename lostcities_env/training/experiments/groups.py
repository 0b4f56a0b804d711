"""Independent repeats of one experiment form a group, whose win rates are pooled."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...benchmark.tasks import TASKS
from ...evaluation.statistics import Difference, mean_interval, win_rate_interval_of_seeds
from ...game.rules import Rules
from ...text.exports import value_text
from ..runs.experiment import AGENT_KEYS, PROVENANCE, differences
from .logs import Log

_MOST_KEYS_IN_A_NAME = 3


@dataclass(frozen=True)
class Group:
    """Independent repeats of one experiment, or a single run that cannot be pooled."""

    config: dict[str, Any]  # the dotted keys that differ between the groups
    logs: list[Log]
    not_pooled: str | None = None  # why it stands apart from runs with the same config
    name: str = ""  # its folder, or the keys that tell it from the others there
    difference: Difference | None = None  # of its win rate from the baseline's, if they compare

    @property
    def setting(self) -> str:
        """The opponent and the rules of its win rates, which compare only within one setting."""
        config = self.logs[0].config
        listed = config.evaluation_rules
        if len(listed) > 1:
            games = f"the mean over {'; '.join(map(str, listed))}"
        else:
            games = listed[0].in_words()
        return f"against {config.evaluation.baselines[0]}, {games}"

    @property
    def measure(self) -> tuple[str, frozenset[Rules]]:
        """The setting as it really was: a file counts by its digest, and a bot by its version."""
        log = self.logs[0]
        return log.experiment.facts["evaluation.against"], frozenset(log.config.evaluation_rules)

    @property
    def win_rates(self) -> list[float]:
        """The last win rate of each run that has one."""
        return [log.last_evaluation["win_rate"] for log in self.logs if log.last_evaluation]

    @property
    def scores(self) -> np.ndarray:
        """Each run's result on each common deal, [runs, deals], or else its win rate, [runs]."""
        by_deal = [log.deal_points for log in self.logs if log.deal_points is not None]
        return np.array(by_deal or self.win_rates, float)

    @property
    def is_unfinished(self) -> bool:
        """Whether it is a run that has not trained and saved to its end. Those are never pooled."""
        return self.logs[0].shortfall is not None

    def to_dict(self) -> dict[str, Any]:
        """The mean over seeds of the last evaluation, and its 95% interval."""
        first = self.logs[0]
        rates = self.win_rates
        deals = first.experiment.config.evaluation.deals
        return {
            "name": self.name,
            "config": self.config,
            "runs": [str(log.path) for log in self.logs],
            "win_rate": float(np.mean(rates)) if rates else None,
            "win_rate_ci": self._interval() if len(rates) > 1 else None,
            "win_rates": rates,
            "evaluated_runs": len(rates),
            "setting": self.setting,
            "games": 2 * deals * len(first.config.evaluation_rules),
            "turns": round(float(np.mean([log.scored_turns for log in self.logs]))),
            "unfinished": self.is_unfinished,
            "health": {str(log.path): log.health for log in self.logs},
            "not_pooled": self.not_pooled,
        }

    def _interval(self) -> list[float]:
        """Student's interval for the mean win rate, but no narrower than the deals make it."""
        if self.scores.ndim == 2:
            return list(win_rate_interval_of_seeds(self.scores))
        rates = self.scores
        rows = [log.last_evaluation for log in self.logs if log.last_evaluation]
        ends = np.mean([[row["win_rate_low"], row["win_rate_high"]] for row in rows], axis=0)
        least, most = rates.mean() + (ends - rates.mean()) / len(rates) ** 0.5
        low, high = mean_interval(rates, 0.0, 1.0)
        return [float(min(low, least)), float(max(high, most))]


def grouped(logs: list[Log]) -> list[Group]:
    pools = _pools(sorted(logs, key=lambda log: log.config.seed))
    firsts = [members[0] for members, _ in pools]
    keys = _differing_keys(firsts)
    groups = []
    for members, reason in pools:
        log = members[0]
        reasons = [reason, log.extension, *_hidden_differences(log, firsts)]
        config = {key: log.settings.get(key) for key in keys}
        groups.append(Group(config, members, "; ".join(filter(None, reasons)) or None))
    groups.sort(key=lambda group: (_order(group), group.not_pooled or ""))
    names = map(_unlike_a_task, _names(groups))
    return [replace(group, name=name) for group, name in zip(groups, names, strict=True)]


def _unlike_a_task(name: str) -> str:
    """A run's own evaluations are not on a task's test deals, and must not pass for its score."""
    if TASKS.keys().isdisjoint(name.split("/")):
        return name
    return f"{name} (not the task's score)"


def _names(groups: list[Group]) -> Iterator[str]:
    """Each group's folder. Where several groups share one, also what tells them apart."""
    paths = [[os.path.abspath(log.path) for log in group.logs] for group in groups]
    folders = [os.path.commonpath(own) for own in paths]
    top = os.path.commonpath(folders)
    for group, folder, own_paths in zip(groups, folders, paths, strict=True):
        place = Path(os.path.relpath(folder, top)).parts
        sharing = [other for other, its in zip(groups, folders, strict=True) if its == folder]
        keys = _varying_keys([other.config for other in sharing])
        if len(sharing) == 1:
            yield "/".join(place) or Path(folder).name
        elif 0 < len(keys) <= _MOST_KEYS_IN_A_NAME and not group.not_pooled:
            settings = ",".join(f"{key}={value_text(group.config[key])}" for key in keys)
            yield "/".join([*place, settings])
        else:
            yield f"{os.path.relpath(own_paths[0], top)} and {len(own_paths) - 1} more"


def _pools(logs: list[Log]) -> list[tuple[list[Log], str | None]]:
    """Group the repeats of each experiment. Each other run stands alone, with the reason."""
    pools: list[list[Log]] = []
    apart: list[tuple[list[Log], str | None]] = []
    for log in logs:
        if log.why_unfinished:
            apart.append(([log], log.why_unfinished))
            continue
        pool = next((pool for pool in pools if _is_repeat(log, pool[0])), None)
        if pool is None:
            pools.append([log])
        elif pool[-1].config.seed == log.config.seed:  # the logs come in the order of their seeds
            apart.append(([log], f"it has the same seed as {pool[-1].path}"))
        else:
            pool.append(log)
    return [(pool, None) for pool in pools] + apart


def _is_repeat(log: Log, other: Log) -> bool:
    is_same = not any(differences(log.experiment, other.experiment, ignoring=["seed"]))
    return is_same and log.extension == other.extension


def _differing_keys(logs: list[Log]) -> list[str]:
    """The keys that are written differently in these runs, and that make a difference."""
    written = _varying_keys([log.settings for log in logs])
    effective = _varying_keys([log.experiment.facts for log in logs])
    return [key for key in written if key in effective and key != "seed"]


def _varying_keys(mappings: list[dict[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for mapping in mappings for key in mapping)
    first = mappings[0]
    return [key for key in keys if any(other.get(key) != first.get(key) for other in mappings)]


def _hidden_differences(log: Log, others: list[Log]) -> Iterator[str]:
    """What this run had, where another with the same words in its config had something else."""
    own = log.experiment
    unwritten = ("seed", *PROVENANCE)
    hidden: set[str] = set()
    for other in others:
        if not any(differences(own, other.experiment, ignoring=unwritten)):
            hidden.update(differences(own, other.experiment))
        for key in AGENT_KEYS:
            has_same_name = other.settings[key] == log.settings[key]
            if has_same_name and other.experiment.facts[key] != own.facts[key]:
                hidden.add(key)
    for fact in (*PROVENANCE, *AGENT_KEYS):
        if fact in hidden:
            yield f"its {fact} was {own.facts[fact]}"


def _order(group: Group) -> list[tuple[float, str]]:
    """A key that sorts numbers by their size, and other values by their text."""
    return [
        (value if isinstance(value, int | float) else -np.inf, str(value))
        for value in group.config.values()
    ]
