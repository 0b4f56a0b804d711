"""Who may judge moves: only a player that knows the game, and plays it well."""

import functools
from collections.abc import Iterable
from dataclasses import replace

from ..agents.base import BatchAgent
from ..agents.bots import Bot
from ..agents.policy import Policy, Weights
from ..agents.specs import CHAMPIONS
from ..errors import InputError
from ..game.averages import heuristic_averages
from ..game.rules import Rules
from ..text import shell
from .paired import play_pairs

DEFAULT_CHAMPIONS = ("champion-v1", "champion-small-v1")
_HEURISTIC = Bot("heuristic-v1")
_USUAL_PILE_DRAWS = 6  # in a round of good play
_TRIAL_DEALS = 500


def _champion_that_knows(rules: Rules) -> str | None:
    """The name of the shipped champion of these rules, if there is one."""
    return next((name for name in DEFAULT_CHAMPIONS if _knows(shipped(name), rules)), None)


def default_opponent(rules: Rules) -> str:
    """The name of the strongest shipped agent that knows the rules."""
    return _champion_that_knows(rules) or _HEURISTIC.name


def default_judge(rules: Rules, players: Iterable[BatchAgent] = ()) -> BatchAgent | None:
    """The shipped champion of these rules, or else the first of the players that is fit to judge.

    Where no expedition repays, there is little to know, and the heuristic knows it.
    """
    if champion := _champion_that_knows(rules):
        return shipped(champion)
    for player in players:
        if _why_unfit(player, rules) is None:
            return player
    return None if heuristic_averages(rules).repays else _HEURISTIC


def required_judge(
    rules: Rules, given: BatchAgent | None = None, players: Iterable[BatchAgent] = ()
) -> BatchAgent:
    """The judge that was given, if it is fit, or else the default one. Without one, it raises."""
    if given is None:
        if judge := default_judge(rules, players):
            return judge
        raise InputError(why_no_judge(rules))
    if reason := _why_unfit(given, rules):
        raise InputError(f"{given.name} cannot judge, since {reason}. {_how_to_train(rules)}")
    return given


def why_no_judge(rules: Rules) -> str:
    problem = f"no player here knows the rules {rules} well enough to judge moves"
    return f"{problem}. {_how_to_train(rules)}"


def _how_to_train(rules: Rules) -> str:
    if shell.is_running_a_command():
        training = shell.command("train", "quick", f"env.rules={rules}", "--out", "runs/judge")
    else:
        training = f"train('quick', 'runs/judge', {{'env.rules': '{rules}'}})"
    return f"Train a judge, and then give {shell.option('judge', 'runs/judge')}: {training}"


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


def _why_unfit(player: BatchAgent, rules: Rules) -> str | None:
    """The reason that a player cannot judge games of these rules, or None if it can."""
    if not player.has_critic:
        return "it is no saved policy with a trained critic"
    if not _knows(player, rules):
        return f"it was not trained on the rules {rules}"
    # One round shows its strength, and the usual closing turn ends a stand-off.
    closing_turn = min(rules.piles_close_after, Rules.piles_close_after)
    trial = replace(rules, rounds=1, piles_close_after=closing_turn)
    result = play_pairs(player, _HEURISTIC, _TRIAL_DEALS, trial, seed=0, purpose="trial of a judge")
    if result.margin < 0:
        return (
            f"it plays worse than heuristic: by {-result.margin:.2g} points a round, over "
            f"{result.games:,} rounds of the rules {trial}"
        )
    return None


def _knows(player: BatchAgent, rules: Rules) -> bool:
    trained_on = player.weights.trained_on if isinstance(player, Policy) else ()
    return any(rules.is_like(own) and _closes_alike(rules, own) for own in trained_on)


def _closes_alike(rules: Rules, own: Rules) -> bool:
    """A player that never saw the piles close in the middle of a round plays badly if they do."""
    late = rules.deck_size + _USUAL_PILE_DRAWS
    return min(rules.piles_close_after, late) == min(own.piles_close_after, late)
