"""Independent repeats of one experiment form a group, whose win rates are pooled."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...evaluation.statistics import Difference, mean_interval, win_rate_interval
from ...game.rules import Rules
from .logs import Log
from .repeats import AGENT_KEYS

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
        first, *others = listed = config.evaluation_rules
        games = f"the mean over {'; '.join(map(str, listed))}" if others else first.in_words()
        return f"against {config.evaluation.baselines[0]}, {games}"

    @property
    def measure(self) -> tuple[str, frozenset[Rules]]:
        """The setting as it really was: a file counts by its digest, and a bot by its version."""
        log = self.logs[0]
        return log.experiment.settings["evaluation.against"], frozenset(log.config.evaluation_rules)

    @property
    def win_rates(self) -> list[float]:
        """The last win rate of each run that has one."""
        return [log.last_evaluation["win_rate"] for log in self.logs if log.last_evaluation]

    def to_dict(self) -> dict[str, Any]:
        """The mean over seeds of the last evaluation, and its 95% interval."""
        first, rates = self.logs[0], self.win_rates
        deals = first.experiment.settings["evaluation.deals"]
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
            "turns": round(float(np.mean([log.last["turns"] for log in self.logs]))),
            "health": {str(log.path): log.health for log in self.logs},
            "not_pooled": self.not_pooled,
        }

    def _interval(self) -> list[float]:
        """Student's interval for the mean win rate, but no narrower than the deals make it."""
        rates = np.array(self.win_rates, float)
        if shared := [log.deal_points for log in self.logs if log.deal_points is not None]:
            least, most = win_rate_interval(np.mean(shared, axis=0))
        else:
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
        reasons = [reason, log.experiment.schedule, *_hidden_differences(log, firsts)]
        config = {key: log.settings.get(key) for key in keys}
        groups.append(Group(config, members, "; ".join(filter(None, reasons)) or None))
    groups.sort(key=lambda group: (_order(group), group.not_pooled or ""))
    return [replace(group, name=name) for group, name in zip(groups, _names(groups), strict=True)]


def value_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _names(groups: list[Group]) -> Iterator[str]:
    """Each group's folder. Where several groups share one, also what tells them apart."""
    paths = [[os.path.abspath(log.path) for log in group.logs] for group in groups]
    folders = [os.path.commonpath(own) for own in paths]
    top = os.path.commonpath(folders)
    for group, folder, (first, *others) in zip(groups, folders, paths, strict=True):
        place = Path(os.path.relpath(folder, top)).parts
        sharing = [one for one, its in zip(groups, folders, strict=True) if its == folder]
        keys = [k for k in group.config if any(o.config[k] != group.config[k] for o in sharing)]
        if len(sharing) == 1:
            yield "/".join(place) or Path(folder).name
        elif 0 < len(keys) <= _MOST_KEYS_IN_A_NAME and not group.not_pooled:
            settings = ",".join(f"{key}={value_text(group.config[key])}" for key in keys)
            yield "/".join([*place, settings])
        else:
            yield f"{os.path.relpath(first, top)} and {len(others)} more"


def _pools(logs: list[Log]) -> list[tuple[list[Log], str | None]]:
    """Group the repeats of each experiment. Each other run stands alone, with the reason."""
    repeats: dict[str, dict[int, Log]] = {}
    apart: list[tuple[list[Log], str | None]] = []
    for log in logs:
        if log.why_unfinished:
            apart.append(([log], log.why_unfinished))
            continue
        by_seed = repeats.setdefault(json.dumps(log.experiment, sort_keys=True), {})
        if (first := by_seed.setdefault(log.config.seed, log)) is not log:
            apart.append(([log], f"it has the same seed as {first.path}"))
    return [*((list(by_seed.values()), None) for by_seed in repeats.values()), *apart]


def _differing_keys(logs: list[Log]) -> list[str]:
    """The keys that are written differently in these runs, and that make a difference."""

    def varying(settings: list[dict[str, Any]]) -> list[str]:
        keys = dict.fromkeys(key for one in settings for key in one)
        return [
            key for key in keys if any(one.get(key) != settings[0].get(key) for one in settings)
        ]

    effective = varying([log.experiment.settings for log in logs])
    return [key for key in varying([log.settings for log in logs]) if key in effective]


def _hidden_differences(log: Log, others: list[Log]) -> Iterator[str]:
    """What this run had, where another with the same words in its config had something else."""
    alike = [one.experiment for one in others if one.experiment.settings == log.experiment.settings]
    for fact, value in log.experiment.provenance.items():
        if any(other.provenance[fact] != value for other in alike):
            yield f"its {fact} was {value}"
    for key in AGENT_KEYS:
        name, meant = log.settings[key], log.experiment.settings[key]
        namesakes = (other for other in others if other.settings[key] == name)
        if any(other.experiment.settings[key] != meant for other in namesakes):
            yield f"its {key} was {meant}"


def _order(group: Group) -> list[tuple[float, str]]:
    values = group.config.values()
    return [(value if isinstance(value, int | float) else -np.inf, str(value)) for value in values]
