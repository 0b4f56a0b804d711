"""The spike, an earlier recipe, as a batched opponent. Its code is not part of this project."""

import sys
from pathlib import Path

import numpy as np

import lostcities_env as lc

VALUES = np.array([0, *range(2, 11)])


def load_spike(folder, weights):
    """Plays as the spike's own `SpikeAgent` does, but on many games at a time."""
    sys.path.insert(0, str(folder))
    import engine

    tensors = dict(np.load(Path(folder, weights)))
    layouts = {colors: lc.observation_layout(colors) for colors in (5, 6)}

    def linear(name, x):
        out = x.reshape(-1, x.shape[-1]) @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]
        return out.reshape(*x.shape[:-1], -1)

    def choose(observations, masks):
        games, colors = len(masks), masks.shape[1] // 16 - 1
        part = {name: observations[:, at] for name, at in layouts[colors].items()}
        batch = engine.Batch(games, colors)
        fill(batch.games, part, colors)
        features, _, _, may_draw = batch.observe()

        h, block = np.maximum(linear("embed", features), 0), 0
        while f"own.{block}.weight" in tensors:
            context = linear(f"context.{block}", h.mean(1, keepdims=True))
            h, block = h + np.maximum(linear(f"own.{block}", h) + context, 0), block + 1
        out = linear("head", h)

        rows, legal = np.arange(games), masks.reshape(games, 16, -1) != 0
        slots = rows[:, None], np.tile(part["slot_colors"], 2)
        logits = out[*slots, np.hstack([part["slot_ranks"], part["slot_ranks"] + 10])]
        cards = np.where(legal[..., 0], logits, -np.inf).argmax(1)
        piles = np.where(may_draw[:, :colors], out[..., 20], -np.inf)
        draws = np.hstack([out[..., 21].mean(1, keepdims=True), piles])
        return cards * (colors + 1) + np.where(legal[rows, cards], draws, -np.inf).argmax(1)

    return lc.ObservationAgent(choose, whole_turn=True, batched=True, name=Path(weights).name)


def fill(s, part, colors):
    """Write observations into the spike's states, with the mover in seat 0."""
    s.view(np.uint8)[:] = 0
    games, cards = len(s), 10 * colors
    s["colors"] = colors
    s["deck_size"], s["turn"] = part["deck_size"] @ [100, 10, 1], part["turn"] @ [100, 10, 1]
    s["hand"][:, 0, :cards] = part["hand"].reshape(games, cards)
    s["known"][:, 1, :cards] = part["opponent_known"].reshape(games, cards)
    s["pile_size"][:, :colors] = sizes = (part["pile"] > 0).sum(2)
    from_bottom = np.maximum(sizes[..., None] - 1 - np.arange(12), 0)
    s["pile"][:, :colors] = np.take_along_axis(part["pile"], from_bottom, 2) - 1
    for seat, laid in enumerate((part["expedition"], part["opponent_expedition"])):
        s["played"][:, seat, :cards] = laid.reshape(games, cards)
        s["top"][:, seat, :colors] = ((laid > 0) * np.arange(10)).max(2)
        s["wagers"][:, seat, :colors] = laid[..., 0]
        s["total"][:, seat, :colors], s["count"][:, seat, :colors] = laid @ VALUES, laid.sum(2)
