"""The encoder of a best response in a short game. Policy files name it, so it must not change."""

from torch import Tensor, nn

from ..._core.layout import COLOR_WIDTH, TABLE_WIDTH
from .layers import layers

_BLOCKS = 2


class WholeObservation(nn.Module):
    """A residual network that shares its weights among the colours, and reads every value.

    The built-in network skips the end of each block, and with it the turn's number. That matters
    in a game such as `tiny`, whose piles close within a usual round.
    """

    def __init__(self, colors: int, width: int) -> None:
        super().__init__()
        self.embed = nn.Linear(COLOR_WIDTH, width)
        self.table = nn.Linear(TABLE_WIDTH, width)
        self.own = layers(_BLOCKS, width, width, bias=False)
        self.context = layers(_BLOCKS, width, width)
        self.merge = layers(_BLOCKS, width, width, bias=False)

    def forward(self, by_color: Tensor, table: Tensor) -> Tensor:
        features = (self.embed(by_color) + self.table(table)[:, None]).relu()
        for own, context, merge in zip(self.own, self.context, self.merge, strict=True):
            mixed = own(features) + context(features.mean(1, keepdim=True))
            features = features + merge(mixed.relu())
        return features
