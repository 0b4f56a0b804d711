"""A ladder in which a run stands for all the policies that it kept along the way."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from ...agents.loading import AgentLike
from ...agents.specs import Spec
from ...errors import InputError
from ...evaluation.ratings import Ladder, ladder
from ...evaluation.result import Result
from ...evaluation.statistics import p_value_of_winning
from ..runs.run import CHECKPOINTS_NAME, Run, policies_in

_FALSE_ALARMS = 0.05  # the chance of any false reversal, shared among all the pairings


@dataclass(frozen=True)
class History:
    """What `history` returns. `print` shows the ladder, and any reversal."""

    ladder: Ladder
    runs: dict[str, dict[int, str]]  # for each run, its policies' names in the ladder, by turns

    @property
    def reversals(self) -> list[Result]:
        """The pairings in which an earlier policy clearly beats a later one of the same run.

        A run has many pairings, so each is tested with Bonferroni's correction.
        """
        pairs = {pair for names in self.runs.values() for pair in combinations(names.values(), 2)}
        return [
            pairing
            for pairing in self.ladder.pairings
            if (pairing.agent, pairing.opponent) in pairs
            and p_value_of_winning(pairing.margins) < _FALSE_ALARMS / len(pairs)
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `lostcities ladder --history --json` prints."""
        policies = [
            {"run": run, "turns": turns, "agent": name}
            for run, names in self.runs.items()
            for turns, name in names.items()
        ]
        reversals = [pairing.to_dict() for pairing in self.reversals]
        return self.ladder.to_dict() | {"history": policies, "reversals": reversals}

    def __str__(self) -> str:
        verdicts = [
            f"An earlier policy clearly beats a later one: {p.agent} wins {p.win_rate:.1%} "
            f"({p.win_rate_ci[0]:.1%} to {p.win_rate_ci[1]:.1%}) against {p.opponent}."
            for p in self.reversals
        ] or ["No earlier policy clearly beats a later one."]
        return "\n".join([str(self.ladder), "", *verdicts])


def history(agents: Sequence[AgentLike], **options: Any) -> History:
    """Rate the policies that some runs kept, beside any other agents.

    Args:
        agents: At least one is a run. Options in its brackets apply to each of its policies.
        options: As for `lc.ladder`.
    """
    runs: dict[str, dict[int, str]] = {}
    players: list[AgentLike] = []
    for agent in [agents] if isinstance(agents, str | os.PathLike) else agents:
        if (spec := _as_run(agent)) is None:
            players.append(agent)
        elif (name := spec.label({})) not in runs:
            runs[name] = _policies_of(spec)
            players += runs[name].values()
    if not runs:
        raise InputError("a history needs a run folder among its agents")
    return History(ladder(players, **options), runs)


def _as_run(agent: AgentLike) -> Spec | None:
    if not isinstance(agent, str | os.PathLike):
        return None
    parsed = Spec.parse(agent)
    if parsed.built_in or parsed.search is not None:
        return None
    runs = (spec for spec in parsed.as_files if Run(Path(spec.name).expanduser()).exists())
    return next(runs, None)


def _policies_of(spec: Spec) -> dict[int, str]:
    run = Run(Path(spec.name).expanduser())
    if not (policies := run.policies):
        if not (policies := policies_in(run.path / CHECKPOINTS_NAME)):
            raise InputError(f"{run.path} has kept no policy yet")
        warnings.warn(f"{run.path} kept no history, so its checkpoints stand in", stacklevel=2)
    return {turns: f"{path}{spec.brackets}" for turns, path in policies.items()}
