"""Who may judge moves: only a player that knows the rules of the game."""

from collections.abc import Iterable

from ..agents.base import BatchAgent
from ..agents.bots import Bot
from ..agents.loading import AgentLike, batch_agent
from ..agents.policy import Policy
from ..errors import InputError
from ..game.par import par
from ..game.rules import Rules
from ..text import shell
from .luck import critic

_HEURISTIC = Bot("heuristic-v1")
_USUAL_PILE_DRAWS = 6  # in a round of good play


def default_judge(rules: Rules, players: Iterable[BatchAgent] = ()) -> BatchAgent | None:
    """The champion in the standard game, or else a player that was trained on these rules.

    Where no expedition repays, there is little to know, and the heuristic knows it.
    """
    known = [critic(), *(player for player in players if player.has_critic)]
    if judge := next((player for player in known if _knows(player, rules)), None):
        return judge
    return None if par(rules).repays else _HEURISTIC


def required_judge(
    rules: Rules,
    given: AgentLike | None = None,
    players: Iterable[BatchAgent] = (),
    trust_code: bool = False,
) -> BatchAgent:
    judge = default_judge(rules, players)
    if given is None or given is judge:
        if judge:
            return judge
        problem = f"no player here knows the rules {rules} well enough to judge moves"
    elif not (judge := batch_agent(given, trust_code=trust_code)).has_critic:
        problem = f"{judge.name} cannot judge, since it is no saved policy with a trained critic"
    elif not _knows(judge, rules):
        problem = f"{judge.name} cannot judge, since it was not trained on the rules {rules}"
    else:
        return judge
    training = shell.command("train", "quick", f"env.rules={rules}", "--out", "runs/judge")
    raise InputError(f"{problem}. Train a judge, and then give --judge runs/judge: {training}")


def _knows(player: BatchAgent, rules: Rules) -> bool:
    trained_on = player.weights.trained_on if isinstance(player, Policy) else ()
    return any(rules.is_like(own) and _closes_alike(rules, own) for own in trained_on)


def _closes_alike(rules: Rules, own: Rules) -> bool:
    """A player that never saw the piles close in the middle of a round plays badly if they do."""
    late = rules.deck_size + _USUAL_PILE_DRAWS
    return min(rules.piles_close_after, late) == min(own.piles_close_after, late)
