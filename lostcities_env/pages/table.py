"""What the replay and the game in the browser share: the table as data, and a page around it."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib import resources
from typing import Any

from ..evaluation.recorded import PERSON
from ..game.cards import COLOR_NAMES, Card
from ..game.rules import Rules
from ..game.score_sheet import working
from ..game.view import Piles, View, last_to_lay, points, totals, was_discarded
from ..rendering.palette import SUITS
from .labels import labels


def table_of(view: View, other_hand: Sequence[Card] | None = None) -> dict[str, Any]:
    """All that `table.js` draws. Without `other_hand`, it holds only what the viewer may see."""
    own_total, other_total = totals(view)
    hand_size = view.rules.hand_size
    other_is_drawing = view.laid is not None and len(view.hand) == hand_size
    own = {"hand": view.hand, "known": view.known, "held": len(view.hand)}
    own |= _side(view, view.expeditions, own_total)
    other = {
        "hand": other_hand,
        "known": view.opponent_known,
        "held": hand_size - 1 if other_is_drawing else hand_size,
    }
    other |= _side(view, view.opponent_expeditions, other_total)
    return {
        "round": view.round,
        "turn": view.turn,
        "deck": view.deck_size,
        "closed": view.turn >= view.piles_close_after,
        "piles": view.piles,
        "newest": view.laid or (view.last_turn and view.last_turn.card),
        "newestIsOn": _place_of_newest(view),
        "seats": [other, own] if view.player else [own, other],
    }


def _side(view: View, expeditions: Piles, total: int) -> dict[str, Any]:
    return {"expeditions": expeditions, "points": points(view, expeditions), "total": total}


def _place_of_newest(view: View) -> str | int:
    """Where the last card was laid: "pile", or the seat whose expedition it joined."""
    return "pile" if was_discarded(view) else last_to_lay(view)


def sheet_of(view: View) -> dict[str, Any]:
    """The score sheet of the round that ends with this view."""
    sides = [view.expeditions, view.opponent_expeditions]
    if view.player == 1:
        sides.reverse()
    return {
        "round": view.round,
        "seats": [
            {"working": [working(own, view.rules) for own in side], "points": points(view, side)}
            for side in sides
        ],
    }


def page(name: str, rules: Rules, players: Sequence[str], data: dict[str, Any]) -> str:
    """One self-contained file, with the styles, the scripts and the data in it."""
    files = resources.files(__package__)
    html = files.joinpath(f"{name}.html").read_text("utf-8")
    for asset in files.iterdir():
        mark = f"/*{asset.name}*/"
        if mark in html:
            html = html.replace(mark, asset.read_text("utf-8"))
    suits = [
        {"name": COLOR_NAMES[color], **SUITS[color]._asdict()} for color in range(rules.colors)
    ]
    data = data | {
        "names": players,
        "labels": labels(players),
        "person": players.index(PERSON) if PERSON in players else None,
        "suits": suits,
        "rules": asdict(rules),
        "rulesText": str(rules),
    }
    # With "<" escaped, no name can close the script element that holds the data.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return html.replace("/*data*/", text)
