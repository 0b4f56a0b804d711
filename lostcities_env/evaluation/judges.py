"""Who may judge moves: only a player that knows the rules of the game."""

import functools
from collections.abc import Iterable
from itertools import chain

from ..agents.base import BatchAgent
from ..agents.bots import Bot
from ..agents.policy import Policy, Weights
from ..agents.specs import CHAMPIONS, champion_for
from ..errors import InputError
from ..game.averages import heuristic_averages
from ..game.rules import Rules
from ..text import shell

_HEURISTIC = Bot("heuristic-v1")
_USUAL_PILE_DRAWS = 6  # in a round of good play


def default_judge(rules: Rules, players: Iterable[BatchAgent] = ()) -> BatchAgent | None:
    """The shipped player of these rules, or else one of the players that was trained on them.

    Where no expedition repays, there is little to know, and the heuristic knows it.
    """
    for player in chain([shipped(champion_for(rules))], players):
        if player.has_critic and _knows(player, rules):
            return player
    return None if heuristic_averages(rules).repays else _HEURISTIC


def required_judge(
    rules: Rules, given: BatchAgent | None = None, players: Iterable[BatchAgent] = ()
) -> BatchAgent:
    """The judge that was given, if it is fit, or else the default one. Without one, it raises."""
    default = default_judge(rules, players)
    judge = given or default
    if judge is None:
        problem = f"no player here knows the rules {rules} well enough to judge moves"
    elif judge is default:
        return judge
    elif not judge.has_critic:
        problem = f"{judge.name} cannot judge, since it is no saved policy with a trained critic"
    elif not _knows(judge, rules):
        problem = f"{judge.name} cannot judge, since it was not trained on the rules {rules}"
    else:
        return judge
    training = shell.command("train", "quick", f"env.rules={rules}", "--out", "runs/judge")
    if not shell.is_running_a_command():
        training = f"train('quick', 'runs/judge', {{'env.rules': '{rules}'}})"
    remedy = shell.option("judge", "runs/judge")
    raise InputError(f"{problem}. Train a judge, and then give {remedy}: {training}")


def judge_if_any(
    rules: Rules, given: BatchAgent | None, players: Iterable[BatchAgent]
) -> BatchAgent | None:
    """For what can do without a judge. One that is given must still be fit."""
    if given is None:
        return default_judge(rules, players)
    return required_judge(rules, given)


def judge_flags(judge: BatchAgent, rules: Rules) -> list[str]:
    """The flags with which a command takes this judge."""
    if judge is default_judge(rules):
        return []
    flags = [f"--judge={judge.name}"]
    if isinstance(judge, Policy) and judge.weights.code:
        flags.append("--trust-code")
    return flags


@functools.cache
def shipped(name: str) -> Policy:
    return Policy(Weights.load(CHAMPIONS[name]), name)


def _knows(player: BatchAgent, rules: Rules) -> bool:
    trained_on = player.weights.trained_on if isinstance(player, Policy) else ()
    return any(rules.is_like(own) and _closes_alike(rules, own) for own in trained_on)


def _closes_alike(rules: Rules, own: Rules) -> bool:
    """A player that never saw the piles close in the middle of a round plays badly if they do."""
    late = rules.deck_size + _USUAL_PILE_DRAWS
    return min(rules.piles_close_after, late) == min(own.piles_close_after, late)
