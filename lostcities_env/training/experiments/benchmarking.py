"""Train a method on the benchmark's tasks, as a sweep, and score its final policies."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ... import checks
from ...agents.loading import AgentLike, load_agent
from ...agents.specs import find
from ...benchmark import TASKS, Task, score
from ...benchmark.results import RESULTS_NAME, Curve, Entry, read_results, write_results
from ...benchmark.scoring import curve_deals_in_words, curve_win_rate
from ...benchmark.tasks import task_named
from ...errors import RunError, config_key, needs_extra
from ...progress import ShowProgress, note
from ...text import shell
from ...version import __version__
from ..config import Config, load_config, packaged_configs
from ..runs.experiment import Experiment, require_same
from ..runs.run import Run
from .comparison import compare_runs
from .fitting import MOST_TURNS, fit_to_task, keys_that_may_differ, resized_for
from .grid import MAX_RUNS
from .logs import Log, runs_in
from .sweep import MAX_JOBS, Job, OnProgress, prepared, train_all, trained_in, tried_on_task


@dataclass
class Benchmark:
    """One method's runs, in `folder/TASK/seed=N`. Making it checks them all, and trains none."""

    config: str  # or a folder with a config for each task
    overrides: list[str]
    folder: Path
    task_names: Iterable[str]
    seeds: int
    trust_code: bool = False

    def __post_init__(self) -> None:
        tasks = list(dict.fromkeys(map(task_named, self.task_names)))
        checks.integer("seeds", self.seeds, 1, MAX_RUNS // len(TASKS))
        fitted = {task: fit_to_task(self._config_for(task), self.overrides, task) for task in tasks}
        self.results_file = self.folder / RESULTS_NAME
        entries = read_results(self.results_file)
        self.jobs: dict[Task, list[Job]] = {}
        self._own_code: dict[Task, str | None] = {}  # what the policies of each task name
        for task in tasks:
            self._prepare(task, fitted[task].config)
        for other in map(task_named, TASKS):
            if other not in tasks:
                self._require_same_method(other, entries.get(other.name), tasks[0])
        for task in tasks:
            for change in fitted[task].changes:
                note(change)

    def train(self, jobs: int, on_progress: OnProgress | None = None) -> dict[Path, str]:
        """Train the runs that are unfinished. Returns the cause of each failure."""
        at_a_time = checks.integer("jobs", jobs, 1, MAX_JOBS)
        every_job = [job for own in self.jobs.values() for job in own]
        return train_all(every_job, at_a_time, on_progress).failed

    def score(self, task: Task, on_progress: ShowProgress) -> None:
        """Score a task's runs and write `results.json`, unless it has these very policies."""
        logs = self._finished_logs(task)
        digests = [str(find(log.policy).digest) for log in logs]
        before = read_results(self.results_file).get(task.name)
        if before and before.policies == digests:
            return

        scores = []
        curves = []
        for done, log in enumerate(logs, 1):
            scores.append(score(self._agent(log.policy, task), task))
            curves.append(self._curve(log, task))
            on_progress(done, self.seeds)
        flags = ["--task", task.name, "--seeds", str(self.seeds), "--out", "DIR"]
        facts = logs[0].experiment.facts
        entry = Entry(
            win_rates=[one.win_rate for one in scores],
            margins=[one.margin for one in scores],
            policies=digests,
            seeds=[log.config.seed for log in logs],
            turns=[log.last["turns"] for log in logs],
            seconds=[log.last["seconds"] for log in logs],
            curve=_on_shared_turns(curves, task),
            command=shell.command("benchmark", self.config, *self.overrides, *flags),
            version=__version__,
            provenance={fact: facts[fact] for fact in ("release", "code", "precision")},
            config=self.jobs[task][0].config.flat(given_only=True),
        )
        write_results(self.results_file, read_results(self.results_file) | {task.name: entry})

    def _config_for(self, task: Task) -> str | Path:
        folder = Path(self.config).expanduser()
        if folder.is_dir() and self.config not in packaged_configs():
            return folder / f"{task.name}.yaml"
        return self.config

    def _prepare(self, task: Task, config: Config) -> None:
        """Check a task's runs, and try the learner on the first."""
        planned = {
            f"seed={seed}": load_config(config, {"seed": seed})
            for seed in range(config.seed, config.seed + self.seeds)
        }
        self.jobs[task] = []
        with config_key(task.name):
            for job, plan in prepared(planned, self.folder / task.name, self.trust_code):
                if not self.jobs[task]:
                    self._own_code[task] = tried_on_task(plan, task).policy.code
                self.jobs[task].append(job)

    def _require_same_method(self, other: Task, entry: Entry | None, own: Task) -> None:
        """Refuse a folder that holds another method's runs or results, for a task not asked for."""
        with needs_extra("train", "training for the benchmark"):
            from ..runs.plan import prepare
        paths = list(runs_in(self.folder / other.name))
        if not (paths or entry):
            return
        with config_key(f"{self.folder} also holds {other.name}"):
            config = resized_for(self._config_for(other), self.overrides, other)
            now = prepare(config, None, self.trust_code).experiment_on_disk()
        may_differ = keys_that_may_differ(own, other)
        for path in paths:
            if before := trained_in(Run(path)):
                require_same(path, before, now, may_differ)
        if entry:  # its runs may have been deleted
            before = Experiment(load_config(entry.config), now.agents, {}, entry.provenance)
            where = f"{other.name} of {self.results_file}"
            require_same(where, before, replace(now, config=config), may_differ)

    def _finished_logs(self, task: Task) -> list[Log]:
        """The task's runs by seed, if they are repeats of one method that kept to the budget."""
        group, *others = compare_runs(*(job.run for job in self.jobs[task])).groups
        if others or len(group.logs) < self.seeds:
            reasons = "; ".join(one.not_pooled for one in (group, *others) if one.not_pooled)
            raise RunError(f"the runs of {task.name} are not repeats of one method: {reasons}")
        most_turns = max(log.last["turns"] for log in group.logs)
        if most_turns > MOST_TURNS * task.turns:
            raise RunError(
                f"{task.name} allows {task.turns:,} turns and a tenth more, but a run trained "
                f"{most_turns:,}. Let the learner play fewer turns in each update"
            )
        return group.logs

    def _agent(self, policy: Path, task: Task) -> AgentLike:
        """A run's policy. The code that the user's own learner names needs no further trust."""
        spec = find(policy)
        is_own = spec.policy is not None and spec.policy.code == self._own_code[task]
        return load_agent(spec, trust_code=self.trust_code or is_own)

    def _curve(self, log: Log, task: Task) -> dict[int, float]:
        """The win rate of each policy that a run kept, by its turns."""
        policies = Run(log.path).policies | {log.policy_turns: log.policy}
        return {
            turns: curve_win_rate(self._agent(policy, task), task, log.config.seed)
            for turns, policy in policies.items()
        }


def _on_shared_turns(curves: list[dict[int, float]], task: Task) -> Curve:
    """The seeds' curves at the first one's turns. Those differ if a learner's updates vary."""
    turns = list(curves[0])
    win_rates = [np.interp(turns, list(own), list(own.values())).tolist() for own in curves]
    return Curve(turns=turns, win_rates=win_rates, deals=curve_deals_in_words(task))
