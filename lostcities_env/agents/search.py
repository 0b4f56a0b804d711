"""Search over hidden cards: try the best few moves on the same sampled deals."""

import hashlib
import re
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from .._core import endgame
from .._core.cards import NO_CARD
from .._core.state import Array
from ..errors import InputError
from ..game import checks, seeds
from ..game.batch import Batch
from ..game.observing import observe
from ..game.sampling import sample_games
from ..game.view import View
from ..game.words import describe
from .base import BatchAgent, UserAgent, require_move
from .bots import Bot
from .policy import Policy
from .specs import batch_agent

_SPEC = re.compile(r"search(?:\[(.*?)\])?:(.*)", re.DOTALL)
_STAGES = 3  # after each, the moves that are clearly worse drop out
_CLEARLY_WORSE = 1.0  # standard errors
_LEAST_NOISE = 0.1  # squared points: even endless play-outs rest on guesses at the other hand
_UNLIKELY = 7.0  # a move this far below the best in log-probability is not tried
_BOT_DEALS = 8  # times as many: a bot plays out quickly, and gives little to go by
_LONGEST_PLAYOUT = 120  # turns; two agents can pass cards to and fro until the piles close


@dataclass(frozen=True)
class Effort:
    deals: int = 32  # for a move at the start of a round; later, with shorter play-outs, more
    moves: int = 4
    prior: float = 1.0  # the weight of the base agent's log-probability, for each unit of noise
    solve: int = 2  # with a deck this small, each deal is solved instead of played out

    def __post_init__(self) -> None:
        checks.integer("deals", self.deals, 1, 10_000)
        checks.integer("moves", self.moves, 1, 16)
        checks.number("prior", self.prior, low=0)
        checks.integer("solve", self.solve, 0, endgame.MAX_DECK)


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
        base = self.base.seeded(int(rng.integers(2**63)))
        actions, log_p = self._candidates(base, view)
        belief = base.belief(view) if isinstance(base, Policy) and len(actions) > 1 else None

        deals = self.effort.deals * min((48 / (view.deck_size + 4)) ** 1.5, 8)
        deals *= _BOT_DEALS if isinstance(base, Bot) else 1
        outcomes = np.empty((len(actions), 0))
        for stage in range(1, _STAGES + 1):
            if len(actions) == 1:
                break
            sampled = sample_games(view, max(round(deals / _STAGES), 2), rng, belief)
            outcomes = np.hstack([outcomes, self._try(base, view, sampled, actions)])
            gains = outcomes - outcomes[0]
            noise = gains.var(axis=1, ddof=1) / gains.shape[1]
            # The noisier the final means will be, the more the base agent's opinion counts.
            trust = self.effort.prior * (_LEAST_NOISE + noise * stage / _STAGES)
            worth = gains.mean(axis=1) + trust * (log_p - log_p[0])
            doubt = _CLEARLY_WORSE * noise**0.5 * (stage < _STAGES)
            keep = worth + doubt >= (worth - doubt).max()
            actions, log_p, outcomes = actions[keep], log_p[keep], outcomes[keep]
        return int(actions[0])

    def _candidates(self, base: BatchAgent, view: View) -> tuple[Array, Array]:
        """The moves to try, the base agent's favourite first, and their log-probabilities."""
        distinct = {describe(view, action): action for action in reversed(view.legal_actions)}
        actions = np.array(sorted(distinct.values()))
        if isinstance(base, Policy):
            log_p = np.log(base.probabilities(view)[actions] + 1e-30)
        else:  # a bot ranks nothing below its choice, so every move is tried
            own = distinct.get(describe(view, base.act(view)))
            log_p = np.where(actions == own, 0.0, -2.0)
        log_p = np.maximum(log_p - log_p.max(), -_UNLIKELY)
        order = np.argsort(-log_p, kind="stable")
        if view.deck_size <= self.effort.solve:  # solving is cheap and exact
            return actions[order], log_p[order]
        if isinstance(base, Policy):
            order = order[log_p[order] > -_UNLIKELY][: self.effort.moves]
        return actions[order], log_p[order]

    def _try(self, base: BatchAgent, view: View, sampled: Batch, actions: Array) -> Array:
        """What each action leads to on each deal by the end of the round, [actions, deals]."""
        batch = sampled.take(np.tile(sampled.rows, len(actions)))
        games = batch.games
        batch.step(batch.rows, actions.repeat(len(sampled.rows)), whole_turn=False)
        if view.deck_size <= self.effort.solve:
            leads = endgame.solved_leads(games, view.round)
        else:
            if games["laid"][0] != NO_CARD:
                batch.step(batch.rows, self._draws(base, view, batch, actions), whole_turn=False)
            for _ in range(_LONGEST_PLAYOUT):
                rows = np.flatnonzero(~games["done"] & (games["round"] == view.round))
                if not len(rows):
                    break
                base.play(batch, rows)
            leads = games["scores"] @ np.array([1, -1])
        return _utility(leads * (1 - 2 * view.player), view).reshape(len(actions), -1)

    def _draws(self, base: BatchAgent, view: View, batch: Batch, actions: Array) -> Array:
        """The base agent's draw after each card. It sees only the view, so one deal will do."""
        deals = len(batch.rows) // len(actions)
        return np.repeat([base.act(batch.view(row)) for row in batch.rows[::deals]], deals)


def _utility(leads: Array, view: View) -> Array:
    """One round is played for points. A match is played for the win, on a scale of points."""
    rounds_left = view.rounds - view.round - 1
    if view.rounds == 1:
        return leads
    if rounds_left == 0:
        return 40 * np.sign(leads) + leads / 20
    spread = 50 * rounds_left**0.5  # tanh(lead / spread) is close to the expected result
    return spread * np.tanh(leads / spread)
