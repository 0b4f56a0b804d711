"""Train a method on the benchmark's tasks, as a sweep, and score its final policies."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from ... import checks
from ...agents.loading import load_agent
from ...agents.specs import find
from ...benchmark import TASKS, Task, score
from ...benchmark.tasks import task_named
from ...errors import RunError, config_key, needs_extra
from ...files import write_atomically
from ...text import shell
from ...version import __version__
from ..config import Config, load_config
from ..config.loader import own_keys
from ..runs.run import Run
from .comparison import compare
from .fitting import MOST_TURNS, fitted
from .sweep import MAX_RUNS, OnProgress, train_all

RESULTS_NAME = "results.json"


class Entry(BaseModel):
    """A method's results on one task, as `results.json` and the references hold them."""

    win_rates: list[float] = []
    margins: list[float] = []
    policies: list[str] = []  # the digest of each final policy
    seeds: list[int]
    turns: list[int]  # that each run really trained
    command: str
    version: str
    provenance: dict[str, str]
    config: dict[str, Any]  # the keys of the first seed that are not defaults

    def scores(self) -> dict[str, tuple[float, float]]:
        """The win rate and the margin of each policy, by its digest."""
        pairs = zip(self.win_rates, self.margins, strict=False)
        return dict(zip(self.policies, pairs, strict=False))


_RESULTS = TypeAdapter(dict[str, Entry])


@dataclass
class Benchmark:
    """One method's runs, in `folder/TASK/seed=N`. Making it checks them all, and trains none."""

    config: str
    overrides: list[str]
    folder: Path
    task_names: Iterable[str]
    seeds: int
    trust_code: bool = False

    def __post_init__(self) -> None:
        tasks = list(dict.fromkeys(map(task_named, self.task_names)))
        checks.integer("seeds", self.seeds, 1, MAX_RUNS // len(TASKS))
        base = load_config(self.config, self.overrides)
        written = own_keys(self.config, self.overrides)
        self.runs: dict[Task, dict[Run, Config]] = {}
        for task in tasks:
            config = fitted(base, written, task)
            self.runs[task] = {
                Run(self.folder / task.name / f"seed={seed}"): load_config(config, {"seed": seed})
                for seed in range(base.seed, base.seed + self.seeds)
            }
        self._entries = read_results(self.folder / RESULTS_NAME)
        self._own_code = {task: self._try(task) for task in tasks}

    def train(self, jobs: int, on_progress: OnProgress | None = None) -> dict[Path, str]:
        """Train the runs that are unfinished. Returns the cause of each failure."""
        planned = {
            os.path.join(task.name, run.path.name): config
            for task, runs in self.runs.items()
            for run, config in runs.items()
        }
        return train_all(planned, self.folder, jobs, on_progress, self.trust_code).failed

    def score(self, task: Task, on_progress: Callable[[int, int], Any]) -> Entry:
        """Score a task's final policies, unless `results.json` has them, and write that file."""
        entry = self._unscored_entry(task)
        known = self._entries[task.name].scores() if task.name in self._entries else {}
        for done, run in enumerate(self.runs[task], 1):
            spec = find(run.policy)
            if (digest := str(spec.digest)) not in known:
                is_own = spec.policy is not None and spec.policy.code == self._own_code[task]
                result = score(load_agent(spec, trust_code=self.trust_code or is_own), task)
                known[digest] = result.win_rate, result.margin
            win_rate, margin = known[digest]
            entry.win_rates.append(win_rate)
            entry.margins.append(margin)
            entry.policies.append(digest)
            on_progress(done, self.seeds)
        self._entries = read_results(self.folder / RESULTS_NAME) | {task.name: entry}
        write_atomically(self.folder / RESULTS_NAME, _RESULTS.dump_json(self._entries, indent=2))
        return entry

    def _try(self, task: Task) -> str | None:
        """Try the learner on a task, and return the code that its policies name."""
        with needs_extra("train", "training for the benchmark"):
            from ..runs.dry_run import dry_run
            from ..runs.plan import prepare
        with config_key(task.name):
            plan = prepare(next(iter(self.runs[task].values())), None, self.trust_code)
            policy = dry_run(plan)
        for run, config in self.runs[task].items():
            _require_same_method(
                run, load_config(plan.config, {"seed": config.seed}), plan.provenance
            )
        return policy.code

    def _unscored_entry(self, task: Task) -> Entry:
        group, *others = compare(*self.runs[task]).groups
        if others or len(group.logs) < self.seeds:
            reasons = "; ".join(one.not_pooled for one in (group, *others) if one.not_pooled)
            raise RunError(f"the runs of {task.name} are not repeats of one method: {reasons}")
        turns = [log.last["turns"] for log in group.logs]
        if max(turns) > MOST_TURNS * task.turns:
            raise RunError(
                f"{task.name} allows {task.turns:,} turns and a tenth more, but a run trained "
                f"{max(turns):,}. Let the learner play fewer turns in each update"
            )
        flags = ["--task", task.name, "--seeds", str(self.seeds), "--out", "DIR"]
        return Entry(
            seeds=[log.config.seed for log in group.logs],
            turns=turns,
            command=shell.command("benchmark", self.config, *self.overrides, *flags),
            version=__version__,
            provenance=group.logs[0].experiment.provenance,
            config=next(iter(self.runs[task].values())).flat(given_only=True),
        )


def _require_same_method(run: Run, config: Config, provenance: Mapping[str, str | None]) -> None:
    """Refuse a run that is there from another method, whose results would pass for this one's."""
    if not run.has_begun:
        return
    before, now = run.config.flat(), config.flat()
    changed = [key for key in before | now if before.get(key) != now.get(key)]
    for launch in run.history:
        changed += ["code"] * (launch.get("code") != provenance["code"])
        changed += ["release"] * (launch.get("versions", {}).get("lostcities-env") != __version__)
    if changed:
        raise RunError(
            f"{run.path} was trained with another {' and '.join(dict.fromkeys(changed))}. "
            "Choose another folder with --out"
        )


def read_results(file: Path) -> dict[str, Entry]:
    try:
        return _RESULTS.validate_json(file.read_bytes()) if file.exists() else {}
    except ValidationError:
        raise RunError(
            f"{file} is not a benchmark's results; move it, or choose another --out"
        ) from None
