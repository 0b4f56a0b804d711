"""What "the same experiment" means, for a resume, a sweep, a benchmark and a report.

Each launch writes down its settings, agents and code. `differences` compares two experiments, and
each caller says which facts it lets differ.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from ...errors import RunError
from ...text import shell
from ..config import Config, load_config
from ..config.advice import idle_keys
from ..config.model import BOOKKEEPING_KEYS, BUDGET_KEYS
from . import migrations
from .run import Run

AGENT_KEYS = ("init_from", "opponent", "evaluation.against")
MEASURE_KEYS = ("evaluation.against", "evaluation.rules", "evaluation.deals")
PROVENANCE = ("release", "code", "precision", "processor")
# A run can go on although these have changed. A report then keeps it apart where that matters.
MAY_CHANGE_ON_RESUME = (*BUDGET_KEYS, *MEASURE_KEYS, "device", "release", "precision", "processor")
NOT_RECORDED = "not recorded"


@dataclass(frozen=True)
class Experiment:
    """All that decides a run's result."""

    config: Config
    agents: dict[str, str]  # what each spec stood for: a policy's digest, or a bot's frozen name
    files: dict[str, str]  # the digest of each file of the user's code
    provenance: dict[str, str]  # by the names in `PROVENANCE`; after a change, "a, then b"

    @classmethod
    def of(cls, run: Run, last_turns: int) -> Self:
        """What a run's launches wrote down, if it has logged so many turns."""
        launches = run.history
        last = launches[-1] if launches else {}
        config = migrations.upgraded_config(load_config(last.get("settings") or run.config), run)
        agents = last["agents"] if "agents" in last else migrations.agents_of(config, run)

        trained = _those_that_trained(launches, last_turns)
        provenance = {}
        for fact in PROVENANCE:
            values = [_fact_of(launch, fact) for launch in trained]
            provenance[fact] = ", then ".join(dict.fromkeys(values))
        files = trained[0].get("files", {}) if trained else {}
        return cls(config, agents, files, provenance)

    def as_launch(self) -> dict[str, Any]:
        """What a launch writes to `run.json`, beside the versions."""
        code = self.provenance["code"]
        return {
            "settings": self.config.model_dump(),
            "agents": self.agents,
            "code": None if code == NOT_RECORDED else code,
            "files": self.files,
            "precision": self.provenance["precision"],
            "processor": self.provenance["processor"],
        }

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The settings that have an effect, by dotted key, and the provenance."""
        config = self.config
        facts = config.flat() | self.provenance
        facts["evaluation.against"] = config.evaluation.baselines[0]  # `win_rate` is the first's
        for key in AGENT_KEYS:
            facts[key] = self._meaning_of(facts[key])
        idle = {"evaluation.every", *BOOKKEEPING_KEYS, *idle_keys(config)}
        if config.budget.minutes is None:  # the machine then changes only the speed
            idle |= {"device", "processor"}
        return {name: value for name, value in facts.items() if name not in idle}

    def _meaning_of(self, specs: Any) -> Any:
        """A config's agents by what they stood for, since a path may hold another file later."""
        if isinstance(specs, dict):
            return sorted((self._meaning_of(spec), weight) for spec, weight in specs.items())
        if isinstance(specs, list):
            return sorted(self._meaning_of(spec) for spec in specs)
        return self.agents.get(specs, specs)


def differences(
    before: Experiment, now: Experiment, ignoring: Collection[str] = ()
) -> Iterator[str]:
    """The names of the facts that differ. Without any, the two are the same experiment."""
    for name, value in before.facts.items():
        if now.facts.get(name) != value and name not in ignoring:
            yield name
    for name, value in now.facts.items():
        if name not in before.facts and value is not None and name not in ignoring:
            yield name


def require_same(
    where: object, before: Experiment, now: Experiment, ignoring: Collection[str] = ()
) -> None:
    """Refuse to go on beside another experiment's results, which would pass for this one's."""
    changed = list(differences(before, now, ignoring))
    if not changed:
        return
    others = [name for name in changed if name != "code"]
    if others:
        cause = f"with another {' and '.join(others)}"
    elif files := _changed_files(before, now):
        cause = f"before {' and '.join(files)} changed"
    else:
        cause = f"with other code than that of {' and '.join(now.files) or 'this run'}"
    raise RunError(
        f"{where} was trained {cause}. Change it back, or choose another folder with "
        f"{shell.option('out')}"
    )


def _changed_files(before: Experiment, now: Experiment) -> list[str]:
    if not before.files:
        return []
    names = before.files | now.files
    return [name for name in names if before.files.get(name) != now.files.get(name)]


def _those_that_trained(launches: list[dict[str, Any]], last_turns: int) -> list[dict[str, Any]]:
    """The launches whose turns are still part of the run."""
    ends = [launch.get("from_turns", last_turns) for launch in launches[1:]] + [last_turns]
    return [
        launch
        for launch, end in zip(launches, ends, strict=False)
        if launch.get("from_turns", 0) < end
    ]


def _fact_of(launch: dict[str, Any], fact: str) -> str:
    if fact == "release":
        versions = launch.get("versions") or {}
        return versions.get("lostcities-env") or NOT_RECORDED
    return str(launch.get(fact) or NOT_RECORDED)
