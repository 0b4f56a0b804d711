"""The replay page. Python computes every state; the page only shows them."""

import contextlib
import json
from importlib import resources
from typing import Any

from ..agents.specs import load_agent
from ..errors import InputError
from ..game.cards import COLOR_NAMES, expedition_score
from ..game.game import Game, Record
from ..game.view import View
from ..game.words import describe
from ..rendering.palette import SUITS

_MOVES_SHOWN = 5


def replay_page(record: Record, policy: str | None = None) -> str:
    """Shows the probabilities of `policy`, or else of the policies that the record names."""
    names = record.agents or ("Seat 0", "Seat 1")
    if policy is None:
        advisers = [_named_policy(name) for name in record.agents or ()] or [None, None]
    elif hasattr(agent := load_agent(policy), "probabilities"):
        advisers = [agent, agent]
    else:
        raise InputError(f"{policy} offers no probabilities; name a saved policy")

    game, frames = record.replay(steps=0), []
    for action in record.actions:
        view = game.view()
        move = _move(view, action, advisers[view.player])
        frames.append(_frame(game) | {"move": move})
        game.step(action)
    frames.append(_frame(game) | {"ending": _ending(record, game, names)})
    suits = [
        {"name": name, **suit._asdict()} for name, suit in zip(COLOR_NAMES, SUITS, strict=True)
    ]
    data = {
        "names": names,
        "rounds": record.rounds,
        "suits": suits[: record.colors],
        "frames": frames,
    }

    files = resources.files(__package__)
    page = files.joinpath("replay.html").read_text("utf-8")
    for name in ("replay.css", "replay.js"):
        page = page.replace(f"/*{name}*/", files.joinpath(name).read_text("utf-8"))
    # With "<" escaped, no name can close the script element that holds the data.
    return page.replace("/*data*/", json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))


def _named_policy(name: str) -> Any:
    """A record is data: a name with a colon could import code, so it is never loaded."""
    with contextlib.suppress(InputError):
        if ":" not in name and hasattr(agent := load_agent(name), "probabilities"):
            return agent
    return None


def _frame(game: Game) -> dict[str, Any]:
    views = game.view(0), game.view(1)
    first = views[0]
    return {
        "player": game.player,
        "round": first.round,
        "turn": first.turn,
        "deck": first.deck_size,
        "closed": first.turn >= first.piles_close_after,
        "scores": game.scores,
        "piles": first.piles,
        "seats": [
            {
                "hand": view.hand,
                "known": view.known,
                "expeditions": view.expeditions,
                "points": [expedition_score(values) for values in view.expeditions],
            }
            for view in views
        ],
    }


def _move(view: View, action: int, adviser: Any) -> dict[str, Any]:
    move: dict[str, Any] = {"text": describe(view, action)}
    if adviser is not None:
        chances: dict[str, float] = {}
        probabilities = adviser.probabilities(view)
        for legal in view.legal_actions:  # identical wagers share a line
            text = describe(view, legal)
            chances[text] = chances.get(text, 0) + float(probabilities[legal])
        ranked = enumerate(sorted(chances.items(), key=lambda item: -item[1]))
        move["adviser"] = getattr(adviser, "name", "the policy")
        move["weighed"] = [
            (text, round(chance, 4))
            for place, (text, chance) in ranked
            if place < _MOVES_SHOWN or text == move["text"]
        ]
    return move


def _ending(record: Record, game: Game, names: tuple[str, str]) -> str:
    first, second = game.scores
    if record.forfeiter is not None:
        return f"{names[record.forfeiter]} forfeits"
    if not game.done:
        return "The record ends here, unfinished"
    if first == second:
        return f"A draw, at {first}"
    return f"{names[second > first]} wins, {max(first, second)} to {min(first, second)}"
