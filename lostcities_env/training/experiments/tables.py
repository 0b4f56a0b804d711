"""A comparison of runs as a table: for people, for spreadsheets and for papers."""

from typing import Any

from ...evaluation.statistics import FALSE_ALARMS
from ...text import exports
from ...text.columns import aligned
from ...text.exports import value_text
from ..metrics import Row, win_rate_text
from .comparison import Comparison
from .groups import Group


def results(comparison: Comparison) -> list[list[str]]:
    """A header, and a row for each group with its name and its results."""
    tests = ["difference, % points", "verdict"] if comparison.baseline else []
    table = [["group", "win rate (95% interval)", *tests, "seeds", "turns", "measured"]]
    for group in comparison.groups:
        summary = group.to_dict()
        seeds = len(group.logs)
        evaluated = len(group.win_rates)
        rate = _win_rate(group, summary)
        over = "seeds" if evaluated > 1 else "deals"
        row = [group.name, f"{win_rate_text(rate)} over {over}" if rate else "not evaluated"]
        if comparison.baseline:
            row.append(str(group.difference.times(100)) if group.difference else "")
            row.append("the baseline" if group is comparison.baseline else verdict(group))
        row.append(f"{evaluated} of {seeds}" if 0 < evaluated < seeds else str(seeds))
        row.append(f"{summary['turns']:,}" + (", unfinished" if group.is_unfinished else ""))
        row.append(f"{group.setting}, {summary['games']:,} games")
        table.append(row)
    return table


def settings(comparison: Comparison) -> list[list[str]]:
    """A header, and a row for each group with the keys that differ between the groups."""
    table = [["group", *comparison.groups[0].config, "not pooled because"]]
    for group in comparison.groups:
        runs = ", ".join(str(log.path) for log in group.logs)
        reason = f"{runs}: {group.not_pooled}" if group.not_pooled else ""
        table.append([group.name, *map(value_text, group.config.values()), reason])
    if not any(group.not_pooled for group in comparison.groups):
        table = [row[:-1] for row in table]
    return table if len(table[0]) > 1 else []


def _win_rate(group: Group, summary: dict[str, Any]) -> Row | None:
    """A group's win rate and its interval: over seeds, or for a single run over deals."""
    if summary["win_rate_ci"]:
        low, high = summary["win_rate_ci"]
        return {"win_rate": summary["win_rate"], "win_rate_low": low, "win_rate_high": high}
    return next((log.last_evaluation for log in group.logs if log.last_evaluation), None)


def verdict(group: Group) -> str:
    if not group.difference:
        return "not compared: other rules or opponent" if group.win_rates else "not compared"
    if group.difference.p is None:
        return "none without more seeds"
    if group.difference.p >= FALSE_ALARMS:
        return "no clear difference"
    return "better" if group.difference.mean > 0 else "worse"


def as_text(comparison: Comparison) -> str:
    """The tables, and then a line on each run's health."""
    lines = []
    for table in (results(comparison), settings(comparison)):
        if table:
            lines += [*aligned(table), ""]
    for group in comparison.groups:
        for log in group.logs:
            lines.append(f"{log.path}: {'. '.join(log.health) or 'healthy'}")
    return "\n".join(lines)


def as_csv(comparison: Comparison) -> str:
    records = [_record(summary, bool(comparison.baseline)) for summary in comparison.to_list()]
    return exports.csv_text(records)


def _record(summary: dict[str, Any], has_baseline: bool) -> dict[str, Any]:
    """A group's row in a CSV file, by the names of its columns."""
    low, high = summary["win_rate_ci"] or (None, None)
    troubles = [f"{run}: {text}" for run, texts in summary["health"].items() for text in texts]
    record = summary["config"] | {
        "seeds": summary["evaluated_runs"],
        "turns": summary["turns"],
        "win_rate": summary["win_rate"],
        "win_rate_low": low,
        "win_rate_high": high,
        "setting": summary["setting"],
        "games": summary["games"],
        "runs": " | ".join(summary["runs"]),
        "health": " | ".join(troubles),
        "not_pooled": summary["not_pooled"],
        "name": summary["name"],
        "unfinished": summary["unfinished"],
    }
    if has_baseline:
        least, most = summary.get("difference_ci") or (None, None)
        record["difference"] = summary.get("difference")
        record["difference_low"] = least
        record["difference_high"] = most
        record["p"] = summary.get("p")
    return record


def as_latex(comparison: Comparison) -> str:
    """A `tabular` that needs no package, with a heading for each setting."""
    whole_header, *rows = results(comparison)
    header = whole_header[:-1]  # the last column becomes the headings
    blocks: dict[str, list[str]] = {}
    for *cells, setting in rows:
        block = blocks.setdefault(setting, [exports.latex_heading(setting, len(header))])
        block.append(_latex_row(cells))
    return exports.latex_tabular(len(header), [[_latex_row(header)], *blocks.values()])


def _latex_row(cells: list[str]) -> str:
    return exports.latex_row(map(exports.latex_text, cells))
