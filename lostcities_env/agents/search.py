"""Search over hidden cards: try the best few moves on the same sampled deals."""

import hashlib
import re
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from .._core import endgame
from .._core.state import Array
from ..errors import InputError
from ..game import checks, seeds
from ..game.batch import Batch
from ..game.observing import observe
from ..game.view import View
from ..game.words import describe
from .base import BatchAgent, UserAgent, require_move
from .playouts import Playouts, playouts_of, solved_outcomes
from .specs import batch_agent

_SPEC = re.compile(r"search(?:\[(.*?)\])?:(.*)", re.DOTALL)
_STAGES = 4  # each doubles the deals, and then the moves that can hardly be best drop out
_FEWEST_DEALS = 8
_DOUBT = 1.5  # standard errors by which a move may be better than it looks
_TRIFLE = 0.1  # points that are not worth more deals
_LEAST_NOISE = 0.1  # squared points: even endless play-outs rest on guesses at the other hand
_UNLIKELY = 7.0  # a move this far below the best in log-probability is not tried


@dataclass(frozen=True)
class Effort:
    deals: int = 144  # for the closest decisions
    moves: int = 4
    prior: float = 0.2  # the weight of the base agent's log-probability, for each unit of noise
    solve: int = 2  # with a deck this small, each deal is solved instead of played out

    def __post_init__(self) -> None:
        checks.integer("deals", self.deals, 2, 10_000)
        checks.integer("moves", self.moves, 1, 16)
        checks.number("prior", self.prior, low=0)
        checks.integer("solve", self.solve, 0, endgame.MAX_DECK)

    def stages(self) -> list[int]:
        """The new deals in each stage."""
        totals = [self.deals >> k for k in reversed(range(1, _STAGES))]
        return np.diff([0, *(n for n in totals if n >= _FEWEST_DEALS), self.deals]).tolist()


def load_search(spec: str, seed: int | None, options: dict[str, Any]) -> "Search":
    """`search:AGENT`, or with its effort, `search[deals=16,moves=3]:AGENT`."""
    settings, base = _SPEC.findall(spec)[0]
    written: dict[str, Any] = {}
    for setting in filter(None, settings.split(",")):
        key, _, text = (part.strip() for part in setting.partition("="))
        try:
            written[key] = float(text) if key == "prior" else int(text)
        except ValueError:
            raise InputError(
                f"{spec}: expected a setting such as deals=16, not '{setting}'"
            ) from None
    checks.known_options(written | options, [field.name for field in fields(Effort)])
    if _SPEC.match(base):
        raise InputError(f"{spec}: a search cannot be the base of another; raise its deals instead")
    return Search(batch_agent(base), Effort(**(written | options)), seed)


class Search(BatchAgent):
    """Its move depends only on the view and the seed, never on what it was asked before."""

    def __init__(self, base: BatchAgent, effort: Effort, seed: int | None = None) -> None:
        changed = [f"{k}={v:g}" for k, v in vars(effort).items() if v != getattr(Effort, k)]
        settings = f"[{','.join(changed)}]" if changed else ""
        super().__init__(f"search{settings}:{base.name}", seed)
        self.base, self.effort, self._seed = base, effort, seeds.resolve(seed)

    def seeded(self, seed: int) -> Self:
        return type(self)(self.base, self.effort, seed)

    def play(self, batch: Batch, rows: Array) -> None:
        UserAgent(self, self.name).play(batch, rows)  # through views, so no hidden card can leak

    def act(self, view: View) -> int:
        digest = hashlib.blake2b(observe(view)["observation"].tobytes()).hexdigest()
        require_move(view)
        rng = np.random.default_rng(seeds.derive(self._seed, digest))
        playouts = playouts_of(self.base.seeded(int(rng.integers(2**63))))
        solves = view.deck_size <= self.effort.solve
        try_moves = solved_outcomes if solves else playouts.outcomes
        actions, log_p = self._candidates(playouts, view, solves)

        outcomes = np.empty((len(actions), 0))
        for deals in self.effort.stages():
            if len(actions) == 1:
                break
            sampled = playouts.sample(view, deals, rng)
            outcomes = np.hstack([outcomes, try_moves(view, sampled, actions)])
            left = _contenders(outcomes, self.effort.prior * log_p)
            actions, log_p, outcomes = actions[left], log_p[left], outcomes[left]
        return int(actions[0])

    def _candidates(self, playouts: Playouts, view: View, solves: bool) -> tuple[Array, Array]:
        """The moves to try, the base agent's favourite first, and their log-probabilities."""
        distinct = {describe(view, action): action for action in reversed(view.legal_actions)}
        actions = np.array(sorted(distinct.values()))
        log_p = playouts.rank(view, actions)
        log_p = np.maximum(log_p - log_p.max(), -_UNLIKELY)
        order = np.argsort(-log_p, kind="stable")
        if playouts.ranks_all and not solves:  # solving is cheap
            order = order[log_p[order] > -_UNLIKELY][: self.effort.moves]
        return actions[order], log_p[order]


def _contenders(outcomes: Array, prior: Array) -> Array:
    """The best move so far, and then those that more deals may yet show to be better."""
    means, deals = outcomes.mean(axis=1), outcomes.shape[1]
    noise = (outcomes - outcomes[means.argmax()]).var(axis=1, ddof=1) / deals
    # The noisier the means, the more the base agent's opinion counts.
    worth = means + prior * (_LEAST_NOISE + noise.sum() / (len(noise) - 1))
    best, *others = np.argsort(-worth, kind="stable")
    errors = (outcomes - outcomes[best]).std(axis=1, ddof=1) / deals**0.5
    hopes = worth + _DOUBT * errors
    return np.array([best, *(move for move in others if hopes[move] > worth[best] + _TRIFLE)])
