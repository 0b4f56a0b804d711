"""Find the benchmarks among some folders, and read each as one method."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ...benchmark.results import RESULTS_NAME, read_results
from ...benchmark.standings import Method, Standings, standings
from ...benchmark.tasks import TASKS
from ...errors import InputError, RunError
from ..runs.run import Run
from .logs import DEEPEST, runs_in


class Results(NamedTuple):
    """A file of results, and those of its tasks that were asked for."""

    file: Path
    tasks: tuple[str, ...] = tuple(TASKS)

    @property
    def place(self) -> Path:
        """The path by which a user knows the method."""
        return self.file.parent if self.file.name == RESULTS_NAME else self.file


def results_in(paths: Iterable[str | os.PathLike[str]]) -> list[Results]:
    """The benchmarks at or below these paths. There are none if other runs lie there too."""
    named = [Path(path).expanduser() for path in paths]
    found = []
    for path in named:
        found += list(_contents(path, DEEPEST)) or [path]  # reading it as a run names its fault
    others = [one for one in found if not isinstance(one, Results)]
    if not others:
        return [one for one in found if isinstance(one, Results)]
    for path in named:
        if _results_at(path):
            raise InputError(
                f"{path} holds a benchmark's {RESULTS_NAME}, and {others[0]} does not. Only "
                "scores on the same test deals compare, so report them apart"
            )
    return []


def standings_of(found: list[Results], baseline: str | os.PathLike[str] | None) -> Standings:
    """The standings of these methods. A baseline is a name in the table, or a method's path."""
    merged: dict[Path, Results] = {}  # several tasks' folders may belong to one method
    for results in found:
        place = results.place.resolve()
        earlier = merged.get(place, results)
        merged[place] = Results(earlier.file, earlier.tasks + results.tasks)
    names = dict(zip(merged, _names(list(merged.values())), strict=True))

    methods = []
    left_out = {}
    for place, results in merged.items():
        entries = read_results(results.file)
        asked = {task: entry for task, entry in entries.items() if task in results.tasks}
        if not asked:
            raise RunError(f"{results.file} has no such scores yet; run the benchmark to its end")
        methods.append(Method(names[place], asked))
        for task in sorted(set(results.tasks) - set(entries)):
            if any(runs_in(results.place / task)):
                left_out[results.place / task] = "it has no scores yet; run the benchmark again"
    for folder, cause in left_out.items():
        warnings.warn(f"{folder} is left out: {cause}", stacklevel=3)

    if baseline is not None and baseline not in _reserved_names():
        baseline = names.get(Path(baseline).expanduser().resolve(), baseline)
    return standings(methods, None if baseline is None else os.fspath(baseline), left_out)


def _contents(path: Path, depth: int) -> Iterator[Results | Path]:
    """The benchmarks at or below a path, and whatever else would be reported as runs."""
    if results := _results_at(path):
        yield results
    elif Run(path).exists():
        yield path
    elif depth and path.is_dir():
        for child in sorted(path.iterdir()):
            if child.is_dir():
                yield from _contents(child, depth - 1)


def _results_at(path: Path) -> Results | None:
    """What a benchmark's folder, one of its tasks' folders or a file of results stands for."""
    if path.is_file():
        return Results(path) if path.suffix == ".json" else None
    if _is_benchmark(path):
        return Results(path / RESULTS_NAME)
    whole = Path(os.path.abspath(path))
    if whole.name in TASKS and _is_benchmark(whole.parent):
        return Results(Path(os.path.normpath(path / ".." / RESULTS_NAME)), (whole.name,))
    return None


def _is_benchmark(folder: Path) -> bool:
    """A sweep's folder may hold a `results.json` of the user's own, beside runs of no task."""
    if not (folder / RESULTS_NAME).is_file():
        return False
    return any((folder / task).is_dir() for task in TASKS) or not any(runs_in(folder))


def _names(found: list[Results]) -> Iterator[str]:
    """Each method's folder by its name, or by its path where another row has that name."""
    short_names = [Path(os.path.abspath(results.place)).name for results in found]
    uses = Counter([*short_names, *_reserved_names()])
    for results, name in zip(found, short_names, strict=True):
        if uses[name] == 1:
            yield name
        elif str(results.place) == name:
            yield f"./{name}"
        else:
            yield results.place.as_posix()


def _reserved_names() -> set[str]:
    return {name for task in TASKS.values() for name in (*task.references, *task.players)}
