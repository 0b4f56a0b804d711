"""What makes runs independent repeats of one experiment, whose results may be pooled.

They have the same `Experiment` and different seeds, and each has spent its budget.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...agents.policy.stored import digest_of
from ...agents.specs import ALIASES, Spec, copy_name
from ..config import Config
from ..config.advice import idle_keys
from ..config.model import BOOKKEEPING_KEYS
from ..metrics import Row
from ..runs.run import AGENTS_NAME, Run

AGENT_KEYS = ("init_from", "opponent", "evaluation.against")
_ROUNDING_SECONDS = 0.001


class Experiment(NamedTuple):
    """All that decides a run's last win rate, apart from its seed."""

    settings: dict[str, Any]  # by dotted key, with each policy file named by its digest
    provenance: dict[str, str]  # what its launches recorded of the code and the hardware
    schedule: str | None  # how the schedule differed from a fresh run's, if it did

    @classmethod
    def of(cls, run: Run, config: Config, rows: Sequence[Row]) -> "Experiment":
        idle = {"seed", "evaluation.every", *BOOKKEEPING_KEYS, *idle_keys(config)}
        provenance = _provenance(run, rows[-1]["turns"] if rows else 0)
        # With a budget in turns, the device changes only the speed.
        if config.budget.minutes is None:
            idle.add("device")
            del provenance["processor"]
        settings = config.flat() | {"evaluation.against": config.evaluation.baselines[0]}
        settings |= {key: _by_digest(settings[key], run) for key in AGENT_KEYS}
        effective = {key: value for key, value in settings.items() if key not in idle}
        return cls(effective, provenance, _extension(config, rows))


def _provenance(run: Run, last_turns: int) -> dict[str, str]:
    """Each fact as the launches that trained have recorded it, such as "a, then b"."""
    launches = run.history
    starts = [launch.get("from_turns", 0) for launch in launches]
    ends = [launch.get("from_turns", last_turns) for launch in launches[1:]] + [last_turns]
    trained = [
        launch | {"release": (launch.get("versions") or {}).get("lostcities-env")}
        for launch, start, end in zip(launches, starts, ends, strict=False)
        if start < end
    ]
    return {
        fact: ", then ".join(dict.fromkeys(str(one.get(fact) or "not recorded") for one in trained))
        for fact in ("release", "code", "precision", "processor")
    }


def _by_digest(agents: Any, run: Run) -> Any:
    """Name each policy file in a config's value by its digest.

    Paths will not do, since a file can change between runs, and one file can have two paths.
    """
    if isinstance(agents, dict):
        return sorted((_by_digest(spec, run), weight) for spec, weight in agents.items())
    if isinstance(agents, list):
        return sorted(_by_digest(spec, run) for spec in agents)
    for spec in Spec.parse(agents).as_files if agents else ():
        if (copy := run.path / AGENTS_NAME / copy_name(spec.name)).is_file():
            before, _, after = agents.rpartition(spec.name)
            return f"{before}policy {digest_of(copy.read_bytes())}{after}"
    return ALIASES.get(agents, agents)


def _extension(config: Config, rows: Sequence[Row]) -> str | None:
    """Describe how a run's budget was extended, or return None if it was not.

    In the rows from before an extension, `progress` is ahead of the present budget's share.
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
