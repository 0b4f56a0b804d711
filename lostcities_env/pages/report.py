"""The page that compares training runs: the results first, then their curves and their runs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from ..benchmark.standings import Standings
from ..game.averages import heuristic_averages
from ..training.experiments import tables
from ..training.experiments.comparison import Comparison
from ..training.experiments.groups import Group
from ..training.experiments.logs import Log
from ..training.metrics import RUN_METRICS, win_rate_text
from . import document
from .document import text
from .plots import Line, draw, learning_curves, lines_of, panels
from .standings import standings_file

# The title of each metric's plot, and how to read it.
_PLOTS = {
    "win_rate": ("Win rate", "With a 95% interval: over seeds, or deals."),
    "score": ("Score", "A round, in training."),
    "expeditions": ("Expeditions", "Opened in a round. Near 0, the policy never plays."),
    "wagers": ("Wagers", "Played in a round."),
    "length": ("Length", "Turns in a round."),
    "expedition_cost": ("Expedition cost", "In the rewards. It rises as the policy improves."),
    "entropy": ("Entropy", "Of a turn, in nats. It should fall slowly, and not to 0."),
    "kl": ("KL", "How far an update moves the policy."),
    "policy_loss": ("Policy loss", "The clipped objective, negated. It stays near 0."),
    "value_loss": ("Value loss", "The critic's squared error. It grows with the stakes."),
    "explained_variance": ("Explained variance", "Of the returns, by the critic. 1 is all."),
    "grad_norm": ("Gradient norm", "Before clipping."),
    "turns_per_second": ("Speed", "Turns a second, evaluations and saves included."),
}
_OUR_METRICS = {*_PLOTS, *RUN_METRICS, "piles_closed", "finished_rounds"}
_OUR_METRICS |= {"clip_fraction", "luck_loss", "belief_loss"}


def report_file(comparison: Comparison | Standings, suffix: str) -> bytes:
    """The win rates as a figure, if the suffix is that of one, and else the page."""
    if isinstance(comparison, Standings):
        return standings_file(comparison, suffix)
    if suffix in document.FIGURES:
        return learning_curves(comparison, ["win_rate"]).as_file(suffix)
    lines = lines_of(comparison)
    header, *rows = tables.results(comparison)
    results = document.table(
        [*header, "health"],
        (
            [_swatch(line) + text(name), *map(text, cells), _group_health(line.group)]
            for line, (name, *cells) in zip(lines, rows, strict=True)
        ),
    )
    runs = document.table(
        ["run", "turns", "minutes", "last win rate", "state", "health"],
        (_run_cells(line, log) for line in lines for log in line.group.logs),
    )
    settings = tables.settings(comparison)
    parts = [
        document.left_out(comparison.left_out.items()),
        results,
        f"<main>{''.join(_figures(lines))}</main>",
        document.text_table(settings) if settings else "",
        runs,
    ]
    return document.page("Lost Cities training", "".join(parts))


def _figures(lines: Sequence[Line]) -> Iterator[str]:
    """Our plots, with the user's own metrics straight after the win rate."""
    logs = [log for line in lines for log in line.group.logs]
    logged = dict.fromkeys(name for log in logs for name in log.curves)
    own = [name for name in logged if name.partition("/")[0] not in _OUR_METRICS]
    for metric in dict.fromkeys(["win_rate", *own, *_PLOTS]):
        title, reading = _PLOTS.get(metric, (metric, "Logged by your learner."))
        for setting, shown in panels(metric, lines).items():
            legend = "".join(f"<li>{_swatch(line)}{text(line.label)}" for line in shown)
            yield (
                f'<figure class="{metric if metric in _PLOTS else "own"}">'
                f"<h2>{escape(f'{title} {setting}'.strip())}</h2>"
                f"<p>{escape(reading + _yardstick(metric, shown))}</p>"
                f'{draw(metric, shown, (4.4, 2.7)).as_markup()}<ul class="legend">{legend}</ul>'
                "</figure>"
            )


def _yardstick(metric: str, lines: Sequence[Line]) -> str:
    """What the heuristic does against itself, if all the runs have one set of rules."""
    rules = {rules for line in lines for rules in line.group.logs[0].config.env.real_rules}
    if metric not in ("score", "expeditions", "wagers") or len(rules) > 1:
        return ""
    usual = getattr(heuristic_averages(rules.pop()), metric)
    return f" Under these rules the heuristic has {usual:.1f}."


def _group_health(group: Group) -> str:
    """Each verdict, with the number of runs that have it. The table of runs gives the details."""
    verdicts: Counter[str] = Counter()
    for log in group.logs:
        # A run on several rules may have one verdict for each of them.
        verdicts.update({fault.partition(":")[0]: 1 for fault in log.health})
    texts = (f"{name}: {count} of {len(group.logs)} runs" for name, count in verdicts.items())
    return _warnings(texts) or "healthy"


def _warnings(texts: Iterable[str]) -> str:
    return "".join(f'<b class="warning">{text(one)}</b>' for one in texts)


def _run_cells(line: Line, log: Log) -> list[str]:
    win_rate = win_rate_text(log.last_evaluation) if log.last_evaluation else "not evaluated"
    if log.scored_turns != log.last["turns"]:
        win_rate += f" at {log.scored_turns:,} turns"
    return [
        _swatch(line) + text(str(log.path)),
        f"{log.last['turns']:,}",
        f"{log.last['seconds'] / 60:.1f}",
        win_rate,
        escape(log.state),
        _warnings(log.health) or "healthy",
    ]


def _swatch(line: Line) -> str:
    return f'<i style="border-top: 3px {line.dash} {line.color}"></i>'
