"""An encoder of your own: a transformer whose tokens are the colours.

From the top of the repository: lostcities train training/transformer.yaml
"""

from torch import Tensor, nn


class ColorTransformer(nn.Module):
    """It has no position embedding, so it treats all colours alike, and plays five or six."""

    def __init__(self, colors: int, width: int, heads: int = 2, layers: int = 1) -> None:
        super().__init__()
        self.color = nn.Linear(150, width)
        self.table = nn.Linear(58, width)
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    width, heads, 2 * width, dropout=0.0, batch_first=True, norm_first=True
                )
                for _ in range(layers)
            )
        )

    def forward(self, by_color: Tensor, table: Tensor) -> Tensor:
        return self.layers((self.color(by_color) + self.table(table)[:, None]).relu())
