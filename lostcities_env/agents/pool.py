"""Several agents as one opponent."""

from collections.abc import Sequence
from typing import Self

from .._core.state import Array
from ..game.batch import Batch
from ..game.view import View
from .base import BatchAgent


class Pool(BatchAgent):
    """Each game is played by one member, chosen by its deal. A lone view goes to the newest."""

    def __init__(self, members: Sequence[BatchAgent]) -> None:
        super().__init__("pool")
        self.members = list(members)

    def seeded(self, seed: int) -> Self:
        twin = super().seeded(seed)
        twin.members = [member.seeded(int(twin.rng.integers(2**63))) for member in self.members]
        return twin

    def act(self, view: View) -> int:
        return self.members[-1].act(view)

    def play(self, batch: Batch, rows: Array) -> None:
        # The deals' stream stands still during a game, and has moved on by the next.
        choices = (batch.games["deal_rng"][rows, 0] >> 32) % len(self.members)
        for index, member in enumerate(self.members):
            if len(own := rows[choices == index]):
                member.play(batch, own)
