"""What a player knows, as OpenSpiel's strings and tensors."""

import math
from typing import Any

import numpy as np

from .._core import layout
from ..errors import InputError
from ..game.observing import observe
from ..game.rules import Rules
from .history import History, Kind, by_round, numbering, seen_by

# Each turn has a row of four: the card laid, whether it was discarded, 1 for a draw from the deck
# or 2 for one from a pile, and the card drawn. Cards count from 1, and 0 stands for none or hidden.
_TURN_WIDTH = 4
_LAID, _DISCARDED, _SOURCE, _DRAWN = range(_TURN_WIDTH)


class Observer:
    """Our observation; with perfect recall, also the hands dealt and every turn since."""

    def __init__(self, rules: Rules, kind: Any, params: Any) -> None:
        if params:
            raise InputError(f"an observer takes no parameters, and not {params}")
        self._places = numbering(rules).places
        self._recalls = kind.perfect_recall
        shapes: dict[str, tuple[int, ...]] = {
            "observation": (layout.observation_size(rules.colors),)
        }
        if self._recalls:
            shapes["player"] = (2,)
            shapes["dealt"] = (rules.rounds, len(self._places))
            shapes["turns"] = (rules.rounds, rules.longest_game // rules.rounds, _TURN_WIDTH)
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = np.split(self.tensor, ends[:-1])
        self.dict = {
            name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)
        }

    def set_from(self, state: Any, player: int) -> None:
        self.tensor.fill(0)
        if state.position.is_dealt:
            self.dict["observation"][:] = observe(state.view(player))["observation"]
        if self._recalls:
            self.dict["player"][player] = 1
            self._write_history(seen_by(player, state.position.history))

    def string_from(self, state: Any, player: int) -> str:
        if self._recalls:
            return ", ".join([f"seat {player}", *map(str, seen_by(player, state.position.history))])
        return str(state.view(player)) if state.position.is_dealt else "The hands are being dealt."

    def _write_history(self, seen: History) -> None:
        for round_, events in enumerate(by_round(seen)):
            rows = iter(self.dict["turns"][round_])
            for _, kind, card in events:
                number = self._places[card] + 1 if card else 0
                if kind is Kind.DEALT:
                    self.dict["dealt"][round_, number - 1] += bool(card)
                elif kind in (Kind.PLAYED, Kind.DISCARDED):
                    row = next(rows)
                    row[_LAID] = number
                    row[_DISCARDED] = kind is Kind.DISCARDED
                else:
                    row[_SOURCE] = 2 if kind is Kind.TOOK else 1
                    row[_DRAWN] = number
