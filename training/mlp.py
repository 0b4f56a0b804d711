"""An encoder of your own: a flat residual network, which knows nothing of the colours' symmetry.

From the top of the repository: lostcities train training/mlp.yaml
"""

import torch
from torch import Tensor, nn


class FlatMlp(nn.Module):
    """It reads the whole observation as one vector, and cuts its output into a part a colour."""

    def __init__(self, colors: int, width: int, hidden: int = 256) -> None:
        super().__init__()
        self.colors, units = colors, colors * width
        self.embed = nn.Linear(colors * 150 + 58, units)
        self.block = nn.Sequential(nn.Linear(units, hidden), nn.ReLU(), nn.Linear(hidden, units))

    def forward(self, by_color: Tensor, table: Tensor) -> Tensor:
        features = self.embed(torch.cat([by_color.flatten(1), table], dim=1)).relu()
        return (features + self.block(features)).unflatten(1, (self.colors, -1))
