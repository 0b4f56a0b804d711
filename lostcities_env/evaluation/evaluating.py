"""`lc.evaluate`: load two agents, settle their game and its judge, and play them."""

from collections.abc import Callable
from typing import Any

from .. import checks
from ..agents.loading import AgentLike, batch_agent, optional_agent, rules_for
from ..agents.policy import Policy
from ..errors import InputError
from ..game.game import Record
from ..game.rules import RulesLike
from ..progress import with_total
from ..text import shell
from .judges import judge_if_any, shipped
from .paired import play_pairs
from .result import Result


def evaluate(
    a: AgentLike,
    b: AgentLike = "heuristic",
    deals: int = 1000,
    colors: int | None = None,
    rounds: int | None = None,
    seed: int = 0,
    piles_close_after: int | None = None,
    *,
    rules: RulesLike = None,
    adjust_luck: bool = False,
    judge: AgentLike | None = None,
    on_record: Callable[[int, int, Record], Any] | None = None,
    on_progress: Callable[[float], None] | None = None,
    trust_code: bool = False,
    **keys: Any,
) -> Result:
    """Play one agent against another on each deal twice, with the seats swapped.

    Args:
        a: The agent or spec that the result is about.
        b: Its opponent.
        deals: Each gives two games.
        colors: From 2 to 6.
        rounds: 1, or 3 for a match.
        seed: Fixes the deals, and the random choices of built-in agents.
        piles_close_after: Turns of a round until the piles close for drawing.
        rules: `Rules`, a mapping of their keys, or a name such as "small". By default, those that
            the agents were trained on, changed by any key that is given.
        adjust_luck: Also estimate the win rate and the margin with the luck of the draws taken out.
        judge: The policy whose critic measures that luck. By default, one that knows the rules.
        on_record: Called as `on_record(deal, seat_of_a, record)` for every game.
        on_progress: Called with the number of deals done so far. With a `TextAgent`, it is
            called after each turn, with a fraction.
        trust_code: Lets the agents' policy files import the code that they name.
        keys: Any other key of `Rules`.
    """
    keys |= {"colors": colors, "rounds": rounds, "piles_close_after": piles_close_after}
    adjust_luck = checks.flag("adjust_luck", adjust_luck)
    a = batch_agent(a, trust_code=trust_code)
    b = batch_agent(b, trust_code=trust_code)
    rules = rules_for((a, b), rules, **keys)
    if judge is not None and not adjust_luck:
        raise InputError(
            f"a judge only measures luck here; add {shell.option('adjust_luck', True)}"
        )
    critic = None
    if adjust_luck:
        # No critic can add a bias, so the champion's serves where none knows the rules.
        fit = judge_if_any(rules, optional_agent(judge, trust_code), (a, b))
        critic = fit if isinstance(fit, Policy) else shipped("champion-v1")
    return play_pairs(
        a,
        b,
        deals,
        rules,
        seed,
        purpose="evaluation",
        on_record=on_record,
        on_progress=with_total(on_progress),
        judge=critic,
    )
