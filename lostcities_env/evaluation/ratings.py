"""A round robin, rated by the Bradley-Terry model."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np

from .._core.state import Array
from ..agents.loading import AgentLike, batch_agent, rules_for
from ..agents.specs import ALIASES
from ..errors import InputError
from ..game.rules import RulesLike
from ..text.columns import aligned
from .bradley_terry import Fit
from .equilibrium import equilibrium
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
class Ladder:
    """What `ladder` returns. `print` shows it as a table."""

    ratings: tuple[Rating, ...]  # the strongest first
    pairings: tuple[Result, ...]
    reference: str = ""  # the agent that `elo_vs_reference` is measured from

    @property
    def payoffs(self) -> Array:
        """Each row's win rate against each column, [agents, agents], in the order of `ratings`."""
        places = {rating.agent: place for place, rating in enumerate(self.ratings)}
        table = np.full((len(places), len(places)), 0.5)
        for pairing in self.pairings:
            a, b = places[pairing.agent], places[pairing.opponent]
            table[a, b], table[b, a] = pairing.win_rate, 1 - pairing.win_rate
        return table

    @property
    def equilibrium(self) -> Array:
        """The mixture of the agents that none of them beats, in the order of `ratings`."""
        return equilibrium(self.payoffs)

    def to_dict(self) -> dict[str, Any]:
        """What `lostcities ladder --json` prints."""
        return {
            "ratings": [asdict(rating) for rating in self.ratings],
            "pairings": [pairing.to_dict() for pairing in self.pairings],
            "reference": self.reference,
            "rules": asdict(self.pairings[0].rules),
            "payoffs": self.payoffs.tolist(),
            "equilibrium": self.equilibrium.tolist(),
        }

    def __str__(self) -> str:
        payoffs, shares = self.payoffs, self.equilibrium
        rows = [["", "agent", "Elo", "from the reference", "equilibrium"]]
        rows[0] += [f"vs {place + 1}" for place in range(len(payoffs))]
        for place, rating in enumerate(self.ratings):
            elo = _with_interval(rating.elo, rating.elo_ci)
            gap = _with_interval(rating.elo_vs_reference, rating.elo_vs_reference_ci)
            gap = "0" if rating.agent == self.reference else gap
            rates = [f"{rate:.1%}" for rate in payoffs[place]]
            rates[place] = "-"
            rows.append([str(place + 1), rating.agent, elo, gap, f"{shares[place]:.0%}", *rates])
        lines = aligned(rows, right={0, *range(2, len(rows[0]))})
        one = self.pairings[0]
        return "\n".join(lines) + (
            f"\n\nIntervals are 95%, and the reference is {self.reference}. "
            f"Win rates are each row's,\nover {one.games:,} games a pairing: "
            f"seed {one.seed}, {one.rules.in_words()}."
        )


def ladder(
    agents: Sequence[AgentLike],
    deals: int = 1000,
    colors: int | None = None,
    rounds: int | None = None,
    seed: int = 0,
    piles_close_after: int | None = None,
    *,
    rules: RulesLike = None,
    reference: AgentLike | None = None,
    on_pairing: Callable[[Result], None] | None = None,
    trust_code: bool = False,
    **keys: Any,
) -> Ladder:
    """Play every pair of agents on the same deals, and rate them in Elo.

    The other arguments are those of `evaluate`.

    Args:
        agents: From 2 to 256.
        reference: One of them, from which the differences are measured. By default it is
            `heuristic` if that plays, and else the agent in the middle of the ranking.
        on_pairing: Called with each pairing's result.
    """
    if isinstance(agents, str) or len(agents) < 2:
        raise InputError("a ladder needs a list of at least two agents")
    if len(agents) > MAX_AGENTS:
        raise InputError(f"the ladder has {len(agents):,} agents; the limit is {MAX_AGENTS}")
    keys |= {"colors": colors, "rounds": rounds, "piles_close_after": piles_close_after}
    loaded = [batch_agent(agent, trust_code=trust_code) for agent in agents]
    rules = rules_for(loaded, rules, **keys)
    names = [player.name for player in loaded]
    players = [
        player.named(f"{player.name} ({earlier + 1})" if earlier else player.name)
        for place, player in enumerate(loaded)
        for earlier in [names[:place].count(player.name)]
    ]
    base = _place_of(reference, agents, names)

    pairings = []
    for a, b in combinations(players, 2):
        pairings.append(play_pairs(a, b, deals, rules, seed, "evaluation"))
        if on_pairing:
            on_pairing(pairings[-1])
    fit = Fit(len(players), (pair_points(pairing.margins) for pairing in pairings))
    estimates = [fit.rating(place) for place in range(len(players))]
    ranking = sorted(range(len(players)), key=lambda place: -estimates[place].elo)
    base = ranking[(len(ranking) - 1) // 2] if base is None else base
    ratings = (Rating(players[p].name, *estimates[p], *fit.difference(p, base)) for p in ranking)
    return Ladder(tuple(ratings), tuple(pairings), players[base].name)


def _place_of(reference: Any, agents: Sequence[AgentLike], names: list[str]) -> int | None:
    wanted = "heuristic" if reference is None else reference
    for place, (agent, name) in enumerate(zip(agents, names, strict=True)):
        if wanted == agent or ALIASES.get(str(wanted), wanted) == name:
            return place
    if reference is not None:
        raise InputError(f"the reference {reference!r} is not among the agents: {', '.join(names)}")
    return None


def _with_interval(elo: float, interval: tuple[float, float]) -> str:
    low, high = interval
    return f"{elo:+.0f} ({low:+.0f} to {high:+.0f})"
