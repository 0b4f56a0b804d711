"""An encoder of your own: a flat residual network, which knows nothing of the colours' symmetry.

From the top of the repository: lostcities train training/mlp.yaml
"""

import torch
from torch import Tensor, nn

# The leading values of each block are the useful ones. Leaving out the rest saves time.
COLOR_INPUTS = 96
TABLE_INPUTS = 23


class FlatMlp(nn.Module):
    """It reads the observation as one vector, and cuts its output into a part for each colour."""

    def __init__(self, colors: int, width: int, hidden: int = 192) -> None:
        super().__init__()
        self.colors = colors
        units = colors * width
        self.embed = nn.Linear(colors * COLOR_INPUTS + TABLE_INPUTS, units)
        self.block = nn.Sequential(nn.Linear(units, hidden), nn.ReLU(), nn.Linear(hidden, units))

    def forward(self, by_color: Tensor, table: Tensor) -> Tensor:
        inputs = by_color[..., :COLOR_INPUTS].flatten(1), table[:, :TABLE_INPUTS]
        features = self.embed(torch.cat(inputs, dim=1)).relu()
        return (features + self.block(features)).unflatten(1, (self.colors, -1))
