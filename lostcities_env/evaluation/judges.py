"""Who may judge moves: only a player that knows the rules of the game."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from itertools import chain

from ..agents.base import BatchAgent
from ..agents.bots import Bot
from ..agents.loading import AgentLike, batch_agent
from ..agents.policy import Policy, Weights
from ..agents.specs import CHAMPIONS, champion_for, find
from ..errors import InputError
from ..game.game import Record
from ..game.par import par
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
    if not shell.is_running_a_command():
        training = f"train('quick', 'runs/judge', {{'env.rules': '{rules}'}})"
    remedy = shell.option("judge", "runs/judge")
    raise InputError(f"{problem}. Train a judge, and then give {remedy}: {training}")


def judge_if_any(
    rules: Rules, given: AgentLike | None, players: Iterable[BatchAgent], trust_code: bool
) -> BatchAgent | None:
    """For what can do without a judge. One that is given must still be fit."""
    if given is None:
        return default_judge(rules, players)
    return required_judge(rules, given, trust_code=trust_code)


def judge_flags(judge: BatchAgent, rules: Rules) -> list[str]:
    """The flags with which a command takes this judge."""
    if judge is default_judge(rules):
        return []
    runs_code = isinstance(judge, Policy) and judge.weights.code is not None
    return [f"--judge={judge.name}", *["--trust-code"] * runs_code]


@functools.cache
def shipped(name: str) -> Policy:
    return Policy(Weights.load(CHAMPIONS[name]), name)


def recorded_players(*records: Record) -> Iterator[Policy]:
    """The policies that played these games, if their files are unchanged and name no code."""
    seats = (zip(record.agents or (), record.digests or (), strict=False) for record in records)
    for name, digest in dict.fromkeys(chain.from_iterable(seats)):
        with contextlib.suppress(InputError):
            spec = find(name)
            if spec.digest == digest and isinstance(spec.policy, Weights) and not spec.policy.code:
                yield Policy(spec.policy, spec.name)


def _knows(player: BatchAgent, rules: Rules) -> bool:
    trained_on = player.weights.trained_on if isinstance(player, Policy) else ()
    return any(rules.is_like(own) and _closes_alike(rules, own) for own in trained_on)


def _closes_alike(rules: Rules, own: Rules) -> bool:
    """A player that never saw the piles close in the middle of a round plays badly if they do."""
    late = rules.deck_size + _USUAL_PILE_DRAWS
    return min(rules.piles_close_after, late) == min(own.piles_close_after, late)
