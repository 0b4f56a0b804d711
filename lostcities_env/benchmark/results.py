"""`results.json`: a method's results by task. The references are stored in the same form."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError, model_validator

from ..errors import RunError
from ..files import write_atomically
from .tasks import TASKS

RESULTS_NAME = "results.json"
Share = Annotated[float, Field(ge=0, le=1)]


class Curve(BaseModel):
    """The win rates of the policies that each seed kept along its run."""

    turns: list[int] = Field(min_length=1)
    win_rates: list[list[Share]]  # a list for each seed
    deals: str  # which they were, in words


class Entry(BaseModel):
    """A method's results on one task. Release 0.4.0 wrote no `seconds` and no `curve`."""

    win_rates: list[Share]
    margins: list[FiniteFloat]
    policies: list[str] = []  # the digest of each final policy
    seeds: list[int] = Field(min_length=1)
    turns: list[int]  # that each run really trained
    seconds: list[FiniteFloat] | None = None  # that each run trained for
    curve: Curve | None = None
    command: str
    version: str
    provenance: dict[str, str]
    config: dict[str, Any]  # the keys of the first seed that are not defaults

    @model_validator(mode="after")
    def _has_every_seed(self) -> Self:
        by_seed: list[list[Any]] = [self.win_rates, self.margins]
        if self.curve:
            by_seed.append(self.curve.win_rates)
            if any(len(rates) != len(self.curve.turns) for rates in self.curve.win_rates):
                raise ValueError("a curve needs a win rate for each of its turns")
        if any(len(values) != len(self.seeds) for values in by_seed):
            raise ValueError("each seed needs a win rate, a margin and any curve")
        return self


_RESULTS = TypeAdapter(dict[str, Entry])


def read_results(file: Path) -> dict[str, Entry]:
    """A file's entries by task. There are none if it does not exist."""
    if not file.exists():
        return {}
    try:
        entries = _RESULTS.validate_json(file.read_bytes().decode("utf-8-sig", "replace"))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        cause = f"{place:.80}: {problem['msg']}".removeprefix(": ")
        raise RunError(f"{file} is not a benchmark's results: {cause}") from None
    for task in entries:
        if task not in TASKS:
            raise RunError(f"{file} has a task that this release does not know: {task:.80}")
    return entries


def write_results(file: Path, entries: dict[str, Entry]) -> None:
    write_atomically(file, _RESULTS.dump_json(entries, indent=2))
