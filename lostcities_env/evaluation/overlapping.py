"""Play games so that their calls to language models overlap.

The games take turns in a fixed order. Each waits for its own reply, plays on to its next question,
and joins the back of the line. So the model always has work, and no result depends on the timing.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from ..agents.base import BatchAgent
from ..agents.calls import Calls
from ..agents.text_agent import Answer, TextAgent, take_turn
from ..errors import blaming
from ..game.batch import Batch
from ..progress import ShowProgress


class Table(NamedTuple):
    """One game, and its players by seat."""

    batch: Batch
    row: int
    players: tuple[BatchAgent, BatchAgent]

    @property
    def mover(self) -> BatchAgent:
        return self.players[int(self.batch.players[self.row])]

    @property
    def share_played(self) -> float:
        if self.batch.done[self.row]:
            return 1.0
        return 1 - float(self.batch.rounds_left()[self.row]) / self.batch.rules.rounds


def any_asks_a_model(players: Iterable[BatchAgent]) -> bool:
    return any(part.asks_a_model for player in players for part in player.parts())


def play_overlapping(tables: Sequence[Table], on_progress: ShowProgress) -> None:
    """Play the games to their ends. The progress is in games, and moves with each reply."""
    shares = [0.0] * len(tables)
    with ExitStack() as stack:
        calls = _calls_by_model(tables, stack)
        line: deque[tuple[int, Callable[[], Answer]]] = deque()

        def play_on(place: int) -> None:
            if wait := _next_question(tables[place], calls):
                line.append((place, wait))
            shares[place] = tables[place].share_played

        for place in range(len(tables)):
            play_on(place)
        while line:
            place, wait = line.popleft()
            table = tables[place]
            with blaming(table.mover.name):
                take_turn(table.batch, table.row, wait())
            play_on(place)
            on_progress(sum(shares), len(tables))


def _calls_by_model(tables: Sequence[Table], stack: ExitStack) -> dict[int, Calls]:
    """By the `id` of each model's function, which an agent's copies in other seats share."""
    calls = {}
    for table in tables:
        for part in (part for player in table.players for part in player.parts()):
            if isinstance(part, TextAgent) and id(part.complete) not in calls:
                calls[id(part.complete)] = stack.enter_context(Calls(part.concurrency))
    return calls


def _next_question(table: Table, calls: dict[int, Calls]) -> Callable[[], Answer] | None:
    """Play until a model is to move, and begin to ask it. At the game's end there is none."""
    batch, row, _ = table
    while not batch.done[row]:
        agent = table.mover.part_in(batch, row)
        if isinstance(agent, TextAgent):
            return agent.ask(batch, row, calls[id(agent.complete)])
        with blaming(table.mover.name):
            agent.play(batch, batch.rows[row : row + 1])
    return None
