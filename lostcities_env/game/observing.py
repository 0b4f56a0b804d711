"""Observations of views, and the map of their parts."""

import numpy as np

from .. import checks
from .._core import layout, stepping
from .._core.actions import action_count
from .._core.state import SLOTS, Array
from . import codec
from .batch import Observation
from .rules import Rules
from .view import View

_TABLE = layout.spans(layout.TABLE_PARTS)


def observe(view: View, whole_turn: bool = False) -> Observation:
    """What an environment would return for this view: `observation` and `action_mask`.

    Args:
        view: Either player's.
        whole_turn: Give the mask of whole turns. The mover's view in the draw phase then gives the
            observation from the start of that turn.
    """
    if type(whole_turn) is not bool:
        whole_turn = checks.flag("whole_turn", whole_turn)
    game = codec.write_view(view)
    if whole_turn and view.laid is not None and len(view.legal_actions):
        stepping.take_back(game)
    observation = np.empty(layout.observation_size(view.colors), np.int8)
    mask = np.empty(action_count(view.colors, whole_turn), np.int8)
    stepping.observe_one(game, int(view.player), observation, mask, whole_turn)
    return {"observation": observation, "action_mask": mask}


def slots_like(observations: Array, card_actions: Array) -> Array:
    """The slots of each hand that hold the card of its action, or its like, [games, slots]."""
    table = observations[:, -layout.TABLE_WIDTH :]
    colors = table[:, _TABLE["slot_colors"]]
    ranks = table[:, _TABLE["slot_ranks"]]
    games = np.arange(len(table))
    slots = card_actions % SLOTS
    return (colors == colors[games, slots, None]) & (ranks == ranks[games, slots, None])


def observation_layout(colors: int = Rules.colors) -> dict[str, Array]:
    """The indices of each part: `observation[layout["hand"]]` has the shape [colors, 10].

    Parts of a colour's block have the shape [colors, size], and those of the table's [size].
    """
    colors = Rules(colors).colors
    blocks, table = np.split(np.arange(layout.observation_size(colors)), [-layout.TABLE_WIDTH])
    by_color = blocks.reshape(colors, layout.COLOR_WIDTH)
    return {
        **{name: by_color[:, span] for name, span in layout.spans(layout.COLOR_PARTS).items()},
        **{name: table[span] for name, span in _TABLE.items()},
    }
