"""Train a method on the benchmark's tasks, as a sweep, and score its final policies."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from ... import checks
from ...agents.loading import load_agent
from ...agents.specs import find
from ...benchmark import TASKS, Task, score
from ...benchmark.tasks import task_named
from ...errors import InputError, RunError, config_key, needs_extra
from ...files import write_atomically
from ...progress import ShowProgress
from ...text import shell
from ...version import __version__
from ..config import Config, load_config
from ..config.loader import own_keys
from ..runs.experiment import Experiment, require_same
from ..runs.run import Run
from .comparison import compare
from .fitting import MOST_TURNS, fit_to_task, keys_that_may_differ, overshoot
from .grid import MAX_RUNS
from .logs import runs_in
from .sweep import MAX_JOBS, Job, OnProgress, prepared, train_all, trained_in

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
        configs = {task: fit_to_task(base, written, task) for task in tasks}
        self._entries = read_results(self.folder / RESULTS_NAME)
        self.jobs: dict[Task, list[Job]] = {}
        self._own_code: dict[Task, str | None] = {}  # what the policies of each task name
        for task, config in configs.items():
            self._prepare(task, config)
        for other in map(task_named, TASKS):
            if other not in tasks:
                self._require_same_method(other, tasks[0])

    def train(self, jobs: int, on_progress: OnProgress | None = None) -> dict[Path, str]:
        """Train the runs that are unfinished. Returns the cause of each failure."""
        at_a_time = checks.integer("jobs", jobs, 1, MAX_JOBS)
        every_job = [job for own in self.jobs.values() for job in own]
        return train_all(every_job, at_a_time, on_progress).failed

    def score(self, task: Task, on_progress: ShowProgress) -> Entry:
        """Score a task's final policies, unless `results.json` has them, and write that file."""
        entry = self._unscored_entry(task)
        known = self._entries[task.name].scores() if task.name in self._entries else {}
        for done, job in enumerate(self.jobs[task], 1):
            spec = find(job.run.policy)
            digest = str(spec.digest)
            if digest not in known:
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

    def _prepare(self, task: Task, config: Config) -> None:
        """Check a task's runs, and try the learner on the first."""
        with needs_extra("train", "training for the benchmark"):
            from ..runs.dry_run import dry_run
        planned = {
            f"seed={seed}": load_config(config, {"seed": seed})
            for seed in range(config.seed, config.seed + self.seeds)
        }
        self.jobs[task] = []
        with config_key(task.name):
            for job, plan in prepared(planned, self.folder / task.name, self.trust_code):
                if not self.jobs[task]:
                    trial = dry_run(plan, updates=2)  # the first may be a longer one, to warm up
                    first, later = (config.workers * turns for turns in trial.turns)
                    if problem := overshoot(task, first, later):
                        raise InputError(f"{problem}. Let the learner play fewer in each update")
                    self._own_code[task] = trial.policy.code
                self.jobs[task].append(job)

    def _require_same_method(self, other: Task, own: Task) -> None:
        """Refuse a folder that holds another method's runs or results, for a task not asked for."""
        job = self.jobs[own][0]
        may_differ = keys_that_may_differ(own, other)
        for path in runs_in(self.folder / other.name):
            if before := trained_in(Run(path)):
                require_same(path, before, job.experiment, may_differ)
        if entry := self._entries.get(other.name):  # its runs may have been deleted
            now = replace(job.experiment, config=job.config)
            before = Experiment(load_config(entry.config), now.agents, {}, entry.provenance)
            require_same(f"{other.name} of {self.folder / RESULTS_NAME}", before, now, may_differ)

    def _unscored_entry(self, task: Task) -> Entry:
        group, *others = compare(*(job.run for job in self.jobs[task])).groups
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
        facts = group.logs[0].experiment.facts
        return Entry(
            seeds=[log.config.seed for log in group.logs],
            turns=turns,
            command=shell.command("benchmark", self.config, *self.overrides, *flags),
            version=__version__,
            provenance={fact: facts[fact] for fact in ("release", "code", "precision")},
            config=self.jobs[task][0].config.flat(given_only=True),
        )


def read_results(file: Path) -> dict[str, Entry]:
    try:
        return _RESULTS.validate_json(file.read_bytes()) if file.exists() else {}
    except ValidationError:
        raise RunError(
            f"{file} is not a benchmark's results; move it, or choose another --out"
        ) from None
