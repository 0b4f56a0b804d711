"""A ladder in which a run stands for all the policies that it kept along the way."""

import os
import warnings
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from ...agents.loading import AgentLike
from ...agents.specs import Spec
from ...errors import InputError
from ...evaluation.entrants import Entrants, named_entrants
from ...evaluation.ratings import Ladder, ladder
from ...evaluation.result import Result
from ...evaluation.statistics import FALSE_ALARMS, p_value_of_winning
from ...notebooks import Shown
from ..runs.run import CHECKPOINTS_NAME, Run, policies_in
from .logs import budget_shortfall, runs_in, stop_in_words

_LATE = 0.75  # the share of a run after which a gain counts as still improving


@dataclass(frozen=True)
class History(Shown):
    """What `history` returns. `print` shows the ladder, and each run's verdicts."""

    ladder: Ladder
    runs: dict[str, dict[int, str]]  # for each run, its policies' names in the ladder, by turns
    unfinished: dict[str, str]  # for each run that did not reach its end, how far it got and why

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
            and p_value_of_winning(pairing.margins) < FALSE_ALARMS / len(pairs)
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `lostcities ladder --history --json` prints."""
        policies = [
            {"run": run, "turns": turns, "agent": name}
            for run, names in self.runs.items()
            for turns, name in names.items()
        ]
        reversals = [pairing.to_dict() for pairing in self.reversals]
        own = {"history": policies, "reversals": reversals, "unfinished": self.unfinished}
        return self.ladder.to_dict() | own

    @property
    def verdicts(self) -> dict[str, list[str]]:
        """For each run, in words: whether it was stopped, was still improving, and cycled."""
        reversals = self.reversals
        verdicts: dict[str, list[str]] = {run: [] for run in self.runs}
        for run, names in self.runs.items():
            if run in self.unfinished:
                verdicts[run].append(f"It stopped before its end, {self.unfinished[run]}.")
            verdicts[run] += [self._late_gain(names), _cycles(names, reversals)]
        return verdicts

    def _late_gain(self, names: dict[int, str]) -> str:
        """Test the last policy against the one kept nearest to three quarters of the run."""
        *earlier, last = names
        if not earlier:
            return "It kept one policy, which cannot show whether it was still improving."
        before = min(earlier, key=lambda turns: abs(turns - _LATE * last))
        pair = names[before], names[last]
        (games,) = (one for one in self.ladder.pairings if (one.agent, one.opponent) == pair)
        is_gain = p_value_of_winning(-games.margins) < FALSE_ALARMS
        verdict = "It was still improving" if is_gain else "It shows no clear gain at its end"
        low, high = games.win_rate_ci
        return (
            f"{verdict}: the "
            f"last policy wins {1 - games.win_rate:.1%} ({1 - high:.1%} to {1 - low:.1%}) against "
            f"that of {before:,} turns."
        )

    def __str__(self) -> str:
        verdicts = [f"{run}: {text}" for run, texts in self.verdicts.items() for text in texts]
        return "\n".join([str(self.ladder), "", *verdicts])


def history(agents: Entrants, **options: Any) -> History:
    """Rate the policies that some runs kept, beside any other agents.

    Args:
        agents: At least one is a run, or a folder that holds runs. Options in its brackets apply to
            each of its policies.
        options: As for `lc.ladder`.
    """
    runs, unfinished, players = _with_policies(agents)
    rated = ladder(players, **options)
    playing = {
        run: {turns: name for turns, name in names.items() if name not in rated.left_out}
        for run, names in runs.items()
    }
    return History(rated, {run: names for run, names in playing.items() if names}, unfinished)


def _with_policies(agents: Entrants) -> tuple[dict[str, dict[int, str]], dict[str, str], list[Any]]:
    """A `History`'s `runs` and `unfinished`, and all the entrants of the ladder."""
    runs: dict[str, dict[int, str]] = {}
    unfinished = {}
    players: list[Any] = []
    for given, agent in named_entrants(agents):
        specs = _runs_named_by(agent)
        if not specs:
            players.append((given, agent))
        for spec in specs:
            name = spec.label({})
            if given:
                name = given if len(specs) == 1 else f"{given}: {name}"
            if name in runs:
                continue
            run = Run(Path(spec.name).expanduser())
            runs[name] = {}
            for turns, policy in _policies_of(run).items():
                file = f"{policy}{spec.brackets}"
                policy_name = f"{name} at {turns:,}" if given else file
                runs[name][turns] = policy_name
                players.append((policy_name, file))
            if shortfall := budget_shortfall(run.progress, run.stopped):
                unfinished[name] = f"{shortfall} ({stop_in_words(run.stopped)})"
    if not runs:
        raise InputError("a history needs a run folder among its agents")
    return runs, unfinished, players


def _cycles(names: dict[int, str], reversals: list[Result]) -> str:
    turns = {name: turns for turns, name in names.items()}
    own = [pairing for pairing in reversals if pairing.agent in turns]
    if not own:
        return "No earlier policy clearly beats a later one."
    worst = max(own, key=lambda pairing: pairing.win_rate)
    low, high = worst.win_rate_ci
    return (
        f"An earlier policy clearly beats a later one, in {len(own)} of its pairings, so it cycled "
        f"or forgot. At worst, that of {turns[worst.agent]:,} turns wins {worst.win_rate:.1%} "
        f"({low:.1%} to {high:.1%}) against that of {turns[worst.opponent]:,}."
    )


def _runs_named_by(agent: AgentLike) -> list[Spec]:
    if not isinstance(agent, str | os.PathLike):
        return []
    parsed = Spec.parse(agent)
    if parsed.built_in or parsed.search is not None:
        return []
    for spec in parsed.as_files:
        folder = Path(spec.name).expanduser()
        if found := list(runs_in(folder)):
            return [spec if run == folder else replace(spec, name=str(run)) for run in found]
    return []


def _policies_of(run: Run) -> dict[int, Path]:
    policies = run.policies
    if not policies:
        policies = policies_in(run.path / CHECKPOINTS_NAME)
        if not policies:
            raise InputError(f"{run.path} has kept no policy yet")
        warnings.warn(f"{run.path} kept no history, so its checkpoints stand in", stacklevel=2)
    return policies
