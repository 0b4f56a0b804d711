"""A method's results on a task of the benchmark, beside the references."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...benchmark.tasks import OPPONENT, Task
from ...evaluation.statistics import differences, mean_interval
from ...text.columns import aligned
from .tables import difference_text

LEGEND = (
    "Means over seeds, with 95% intervals. A difference is yours less that row's, with Welch's\n"
    "interval and p, corrected for the number of references. One seed gets neither."
)


def as_text(task: Task, own: Mapping[str, Any]) -> str:
    references = task.references
    methods = [own, *references.values()]
    rates = [[100 * rate for rate in method["win_rates"]] for method in methods]
    margins = [method["margins"] for method in methods]
    columns = [
        ["method", "yours", *references],
        ["seeds", *(str(len(seeds)) for seeds in rates)],
        [f"wins against {OPPONENT}, %", *(mean_text(seeds, "", 0, 100) for seeds in rates)],
        ["difference", "", *_leads(rates)],
        [f"points against {task.reference_player}", *map(mean_text, margins)],
        ["difference", "", *_leads(margins)],
    ]
    return "\n".join([task.name, *aligned(list(zip(*columns, strict=True)))])


def mean_text(
    seeds: Sequence[float], sign: str = "+", lowest: float = -math.inf, highest: float = math.inf
) -> str:
    mean = f"{np.mean(seeds):{sign}.1f}"
    low, high = mean_interval(np.array(seeds), lowest, highest)
    return f"{mean} ({low:{sign}.1f} to {high:{sign}.1f})" if len(seeds) > 1 else mean


def _leads(methods: list[list[float]]) -> list[str]:
    """The first method's mean less each of the others'."""
    # `differences` gives each other method less the first, so the values are negated.
    own, *others = [[-value for value in seeds] for seeds in methods]
    return [difference_text(lead) for lead in differences(others, own)]
