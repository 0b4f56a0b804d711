"""What makes runs independent repeats of one experiment, whose results may be pooled.

They have the same `Experiment` and different seeds, and each has spent its budget.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...agents.policy.file import digest_of
from ...agents.specs import ALIASES, file_names_in
from ..config import Config
from ..config.advice import idle_keys
from ..config.model import BOOKKEEPING_KEYS
from ..metrics import Row
from ..runs import migration
from ..runs.named_policies import copy_name
from ..runs.run import AGENTS_NAME, Run

AGENT_KEYS = ("init_from", "opponent", "evaluation.against")
_ROUNDING_SECONDS = 0.001


class Experiment(NamedTuple):
    """All that decides a run's last win rate, apart from its seed."""

    settings: dict[str, Any]  # by dotted key, with each policy file named by its digest
    schedule: str | None  # how the schedule differed from a fresh run's, if it did

    @classmethod
    def of(cls, run: Run, config: Config, rows: Sequence[Row]) -> "Experiment":
        idle = {"seed", "evaluation.every", *BOOKKEEPING_KEYS, *idle_keys(config)}
        # With a budget in turns, the device changes only the speed.
        if config.budget.minutes is None:
            idle.add("device")
        settings = config.flat() | {"evaluation.against": config.evaluation.baselines[0]}
        settings |= {key: _by_digest(settings[key], run) for key in AGENT_KEYS}
        oddities = [migration.older_schedule(run, config), _extension(config, rows)]
        return cls(
            {key: value for key, value in settings.items() if key not in idle},
            "; ".join(filter(None, oddities)) or None,
        )


def _by_digest(agents: Any, run: Run) -> Any:
    """Name each policy file in a config's value by its digest.

    Paths will not do, since a file can change between runs, and one file can have two paths.
    """
    if isinstance(agents, dict):
        return sorted((_by_digest(spec, run), weight) for spec, weight in agents.items())
    if isinstance(agents, list):
        return sorted(_by_digest(spec, run) for spec in agents)
    for name in file_names_in(agents) if agents else ():
        if (copy := run.path / AGENTS_NAME / copy_name(name)).is_file():
            before, _, after = agents.rpartition(name)
            return f"{before}policy {digest_of(copy.read_bytes())}{after}"
    return ALIASES.get(agents, agents)


def _extension(config: Config, rows: Sequence[Row]) -> str | None:
    """Describe how a run's budget was extended, or return None if it was not.

    Schedules never go back, so after an extension `progress` is ahead of the share of the budget
    spent.
    """
    ahead = [
        row
        for row in rows
        if row.get("progress", 0)
        > config.budget.share_spent(row["turns"] + 1, row["seconds"] + _ROUNDING_SECONDS)
    ]
    if not ahead:
        return None
    first = ahead[0]
    growth = first["progress"] / (config.budget.share_spent(first["turns"], first["seconds"]) or 1)
    held_at = ahead[-1]["progress"]
    return f"its budget was extended {growth:.3g}-fold, at {held_at:.0%} of its schedule"
