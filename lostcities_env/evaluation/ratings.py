"""A round robin, rated by the Bradley-Terry model."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from .._core.state import Array
from ..agents.base import Fallbacks
from ..agents.loading import AgentLike, rules_for
from ..errors import InputError, LostCitiesError
from ..game.rules import RulesLike
from ..notebooks import Shown
from ..progress import ShowProgress, as_part, show_nothing
from ..text.columns import aligned
from .bradley_terry import Fit
from .entrants import Entrants, Entries, named_entrants
from .equilibrium import equilibrium
from .overlapping import any_asks_a_model
from .paired import play_pairs
from .result import Result
from .statistics import pair_points

MAX_AGENTS = 256


@dataclass(frozen=True)
class Rating:
    """One agent's place in a `Ladder`, in Elo, with 95% intervals."""

    agent: str
    elo: float  # the mean of all the ratings is 0
    elo_ci: tuple[float, float]
    elo_vs_reference: float = 0.0
    elo_vs_reference_ci: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Ladder(Shown):
    """What `ladder` returns. `print` shows it as a table."""

    ratings: tuple[Rating, ...]  # the strongest first
    pairings: tuple[Result, ...]
    reference: str = ""  # the agent that `elo_vs_reference` is measured from
    left_out: dict[str, str] = field(default_factory=dict)  # agents that failed, and the causes

    @property
    def payoffs(self) -> Array:
        """Each row's win rate against each column, [agents, agents], in the order of `ratings`."""
        places = {rating.agent: place for place, rating in enumerate(self.ratings)}
        table = np.full((len(places), len(places)), 0.5)
        for pairing in self.pairings:
            a = places[pairing.agent]
            b = places[pairing.opponent]
            table[a, b] = pairing.win_rate
            table[b, a] = 1 - pairing.win_rate
        return table

    @property
    def equilibrium(self) -> Array:
        """The mixture of the agents that none of them beats, in the order of `ratings`."""
        return equilibrium(self.payoffs)

    @property
    def fallbacks(self) -> dict[str, Fallbacks]:
        """For each `TextAgent`, how often it named no legal move in all its pairings."""
        totals: dict[str, Fallbacks] = {}
        for pairing in self.pairings:
            for name, fallbacks in pairing.fallbacks_by_agent():
                totals[name] = totals.get(name, Fallbacks()) + fallbacks
        return totals

    def to_dict(self) -> dict[str, Any]:
        """What `lostcities ladder --json` prints."""
        fallbacks = {name: asdict(some) for name, some in self.fallbacks.items()}
        return {
            "ratings": [asdict(rating) for rating in self.ratings],
            "pairings": [pairing.to_dict() for pairing in self.pairings],
            "reference": self.reference,
            "rules": asdict(self.pairings[0].rules),
            "payoffs": self.payoffs.tolist(),
            "equilibrium": self.equilibrium.tolist(),
            "left_out": self.left_out,
            "fallbacks": fallbacks,
        }

    def table(self, with_payoffs: bool = True) -> list[list[str]]:
        payoffs = self.payoffs
        shares = self.equilibrium
        rows = [["", "agent", "Elo", "from the reference", "equilibrium"]]
        rows[0] += [f"vs {place + 1}" for place in range(len(payoffs))]
        for place, rating in enumerate(self.ratings):
            elo = _with_interval(rating.elo, rating.elo_ci)
            gap = _with_interval(rating.elo_vs_reference, rating.elo_vs_reference_ci)
            gap = "0" if rating.agent == self.reference else gap
            rates = [f"{rate:.1%}" for rate in payoffs[place]]
            rates[place] = "-"
            rows.append([str(place + 1), rating.agent, elo, gap, f"{shares[place]:.0%}", *rates])
        return rows if with_payoffs else [row[: -len(payoffs)] for row in rows]

    def caption(self, with_payoffs: bool = True) -> str:
        one = self.pairings[0]
        lines = [
            f"Elo has a mean of 0, and the reference is {self.reference}. Intervals are 95%.",
            f"Each pairing has {one.games:,} games: seed {one.seed}, {one.rules.in_words()}.",
        ]
        if with_payoffs:
            lines.append("A win rate is that of the row's agent.")
        lines += [f"Fallbacks of {name}: {some}." for name, some in self.fallbacks.items()]
        return "\n".join(lines)

    def __str__(self) -> str:
        rows = self.table()
        lines = aligned(rows, right={0, *range(2, len(rows[0]))})
        absent = [f"Left out: {name}: {cause}" for name, cause in self.left_out.items()]
        return "\n".join([*lines, "", self.caption(), *absent])

    def __repr__(self) -> str:
        return f"<Ladder of {len(self.ratings)} agents, led by {self.ratings[0].agent}>"


def ladder(
    agents: Entrants,
    deals: int = 1000,
    colors: int | None = None,
    rounds: int | None = None,
    seed: int = 0,
    piles_close_after: int | None = None,
    *,
    rules: RulesLike = None,
    reference: AgentLike | None = None,
    on_pairing: Callable[[Result], None] | None = None,
    on_progress: Callable[..., None] | None = None,
    trust_code: bool = False,
    **keys: Any,
) -> Ladder:
    """Play every pair of agents on the same deals, and rate them in Elo.

    An agent that fails to load, raises or moves illegally is left out with a warning, and so are
    its games. The other arguments are those of `evaluate`.

    Args:
        agents: From 2 to 256, in a list, or in a mapping from their names.
        reference: One of them, from which the differences are measured. By default it is
            `heuristic` if that plays, and else the agent in the middle of the ranking.
        on_pairing: Called with each pairing's result.
        on_progress: Called with the number of pairings played, and of all pairings. With a
            `TextAgent`, it is called after each turn, with a fraction.
    """
    entrants = named_entrants(agents)
    if len(entrants) < 2:
        raise InputError("a ladder needs a list of at least two agents")
    if len(entrants) > MAX_AGENTS:
        raise InputError(f"the ladder has {len(entrants):,} agents; the limit is {MAX_AGENTS}")
    keys |= {"colors": colors, "rounds": rounds, "piles_close_after": piles_close_after}
    entries = Entries(entrants, trust_code)
    rules = rules_for(entries.players.values(), rules, **keys)
    base = entries.name_of(reference)

    pairings: list[Result] = []
    every_pairing = math.comb(len(entrants), 2)
    for a, b in combinations(list(entries.players.values()), 2):
        if a.name in entries.left_out or b.name in entries.left_out:
            continue
        show_turns: ShowProgress = show_nothing
        if on_progress and any_asks_a_model((a, b)):
            show_turns = as_part(on_progress, len(pairings), 1, every_pairing)
        try:
            pairings.append(
                play_pairs(a, b, deals, rules, seed, "evaluation", on_progress=show_turns)
            )
        except LostCitiesError as error:
            if error.player is None:
                raise
            entries.leave_out(error.player, error)
            continue
        if on_pairing:
            on_pairing(pairings[-1])
        if on_progress:
            on_progress(len(pairings), every_pairing)
    return _rated(entries, pairings, base)


def _rated(entries: Entries, pairings: list[Result], reference: str | None) -> Ladder:
    """The ladder of the agents that are still in. Without a reference, the middle one serves."""
    names = list(entries.players)
    pairings = [one for one in pairings if one.agent in names and one.opponent in names]
    fit = Fit(len(names), (pair_points(pairing.margins) for pairing in pairings))
    estimates = [fit.rating(place) for place in range(len(names))]
    ranking = sorted(range(len(names)), key=lambda place: -estimates[place].elo)
    zero = names.index(reference) if reference in names else ranking[(len(ranking) - 1) // 2]

    ratings = []
    for place in ranking:
        own = estimates[place]
        gap = fit.difference(place, zero)
        ratings.append(Rating(names[place], own.elo, own.interval, gap.elo, gap.interval))
    return Ladder(tuple(ratings), tuple(pairings), names[zero], entries.left_out)


def _with_interval(elo: float, interval: tuple[float, float]) -> str:
    low, high = interval
    return f"{elo:+.0f} ({low:+.0f} to {high:+.0f})"
