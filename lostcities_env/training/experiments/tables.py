"""A comparison of runs as a table, for people and for spreadsheets."""

import csv
import io
import json
from typing import Any

from ...text.columns import aligned
from ..metrics import Row, win_rate_text
from ..runs.run import BUDGET_SPENT
from .comparison import Comparison, Group, Log

_FORMULA_STARTS = ("=", "+", "-", "@")


def value_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def header(comparison: Comparison) -> list[str]:
    keys = comparison.groups[0].config
    reasons = ["not pooled because"] * any(group.not_pooled for group in comparison.groups)
    return [*keys, "seeds", "turns", "win rate (95% interval)", "measured", *reasons]


def rows(comparison: Comparison) -> list[list[str]]:
    """A row for each group, with the cells that `header` names."""
    columns = len(header(comparison))
    return [_cells(group)[:columns] for group in comparison.groups]


def win_rate(group: Group) -> Row | None:
    """A group's win rate and its interval: over seeds, or for a single run over deals."""
    if (summary := group.to_dict())["win_rate_ci"]:
        low, high = summary["win_rate_ci"]
        return {"win_rate": summary["win_rate"], "win_rate_low": low, "win_rate_high": high}
    return next((log.last_evaluation for log in group.logs if log.last_evaluation), None)


def _cells(group: Group) -> list[str]:
    summary, rate = group.to_dict(), win_rate(group)
    seeds, evaluated = len(group.logs), summary["evaluated_runs"]
    over = "seeds" if evaluated > 1 else "deals"
    return [
        *map(value_text, group.config.values()),
        f"{evaluated} of {seeds}" if 0 < evaluated < seeds else str(seeds),
        f"{summary['turns']:,}",
        f"{win_rate_text(rate)} over {over}" if rate else "not evaluated",
        f"{group.setting}, {summary['games']:,} games",
        f"{', '.join(summary['runs'])}: {group.not_pooled}" if group.not_pooled else "",
    ]


def state(log: Log) -> str:
    return log.stopped or "still going, or killed"


def as_text(comparison: Comparison) -> str:
    lines = [*aligned([header(comparison), *rows(comparison)]), ""]
    for log in (log for group in comparison.groups for log in group.logs):
        unfinished = [] if log.stopped == BUDGET_SPENT else [f"unfinished ({state(log)})"]
        lines.append(f"{log.path}: {'. '.join([*(log.health or ['healthy']), *unfinished])}")
    return "\n".join(lines)


def as_csv(comparison: Comparison) -> str:
    records = []
    for summary in comparison.to_list():
        low, high = summary["win_rate_ci"] or (None, None)
        troubles = [f"{run}: {text}" for run, texts in summary["health"].items() for text in texts]
        records.append(
            summary["config"]
            | {"seeds": summary["evaluated_runs"], "turns": summary["turns"]}
            | {"win_rate": summary["win_rate"], "win_rate_low": low, "win_rate_high": high}
            | {"setting": summary["setting"], "games": summary["games"]}
            | {"runs": " | ".join(summary["runs"]), "health": " | ".join(troubles)}
            | {"not_pooled": summary["not_pooled"]}
        )
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in (records[0], *map(dict.values, records)))
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A value for a CSV cell.

    Text that starts like a formula gets an apostrophe, so it is not run.
    """
    if value is None or isinstance(value, int | float):
        return value
    text = value_text(value)
    return f"'{text}" if text[:1].isspace() or text.startswith(_FORMULA_STARTS) else text
