"""A data set as NumPy arrays, in memory or in an .npz file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .. import checks
from .._core import layout
from ..agents.loading import AgentLike
from ..errors import InputError
from ..files import write_new
from ..game.rules import RulesLike
from ..progress import progress_bar
from .episodes import Data, Episodes

MAX_BYTES = 2**33
_OTHER_BYTES = 18  # of a row, beside its observation and its mask


def collect(
    agents: Sequence[AgentLike],
    turns: int,
    rules: RulesLike = None,
    seed: int = 0,
    *,
    trust_code: bool = False,
    progress: bool = True,
) -> Data:
    """Play whole games, and return arrays with a row for each turn, episode after episode.

    Args:
        agents: Each seat of each game draws one of them, and is one episode.
        turns: Games are played until there are this many. The arrays may take up to 8 GiB.
        rules: By default, those that the agents were trained on.
        seed: The same seed gives the same data.
        trust_code: Lets the agents' policy files import the code that they name.
        progress: Show a bar, if this is a terminal or a notebook.
    """
    episodes = Episodes(agents, turns, rules, seed, trust_code)
    _require_room(episodes)
    return _gathered(episodes, checks.flag("progress", progress))


def _gathered(episodes: Episodes, progress: bool = True) -> Data:
    """All the episodes, in one set of arrays."""
    data: Data = {}
    finals = []
    filled = 0
    most_rows = episodes.turns + episodes.rules.longest_game
    with progress_bar("turns", progress) as show_progress:
        for part in episodes:
            finals.append(part.pop("final_observations"))
            end = filled + len(part["actions"])
            # The arrays are filled in place, since joining the parts would take twice the memory.
            for name, rows in part.items():
                if name not in data:
                    data[name] = np.empty((most_rows, *rows.shape[1:]), rows.dtype)
                data[name][filled:end] = rows
            filled = end
            show_progress(filled, episodes.turns)
    data = {name: rows[:filled] for name, rows in data.items()}
    return data | {"final_observations": np.concatenate(finals)}


def write_npz(episodes: Episodes, path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already; name a new file")
    if path.suffix.lower() != ".npz":
        raise InputError(f"{path} would not hold what its name says; end it in .npz")
    _require_room(episodes)
    path.parent.mkdir(parents=True, exist_ok=True)

    def play_and_write(file: BinaryIO) -> None:
        """The file is open before any game is played, so a fault of its folder shows at once."""
        np.savez(file, **_gathered(episodes))  # type: ignore[arg-type]

    written = write_new(path, play_and_write)
    if written != path:
        raise InputError(f"another {path} has appeared meanwhile, so the data set is in {written}")


def _require_room(episodes: Episodes) -> None:
    rules = episodes.rules
    observation = layout.observation_size(rules.colors)
    finals = 2 * observation / (rules.deck_size * rules.rounds)
    row = observation + rules.action_count(whole_turn=True) + _OTHER_BYTES + finals
    size = (episodes.turns + rules.longest_game) * row
    if size > MAX_BYTES:
        raise InputError(
            f"{episodes.turns:,} turns, and a last game of up to {rules.longest_game:,}, would "
            f"take {size / 2**30:,.1f} GiB; the limit is {MAX_BYTES // 2**30} GiB. Collect in "
            "parts, with a seed for each, or write a Minari data set"
        )
