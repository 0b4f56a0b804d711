"""An agent with memory: a GRU policy learns by imitating the champion, and is then evaluated."""

import argparse

import numpy as np
import torch
from torch import nn

import lostcities_env as lc

GAMES = 128
MEMORY = 32
WIDTH = 64
LAYOUT = lc.observation_layout(colors=5)


class GruPolicy(nn.Module):
    """Each colour has a state of its own, which takes one step at each of the seat's turns."""

    def __init__(self):
        super().__init__()
        self.color = nn.Linear(150, WIDTH)
        self.table = nn.Linear(58, WIDTH)
        self.gru = nn.GRUCell(WIDTH, MEMORY)
        self.head = nn.Linear(WIDTH + MEMORY, 21)  # playing ten cards, discarding them, the pile

    def forward(self, observations, masks, states):
        by_color = observations[:, :750].unflatten(1, (5, 150))
        table = observations[:, None, 750:]
        seen = (self.color(by_color / 2) + self.table(table / 4)).relu()
        states = self.gru(seen.flatten(0, 1), states.flatten(0, 1)).view_as(states)
        scores = self.head(torch.cat([seen, states], dim=2))

        colors = observations[:, LAYOUT["slot_colors"]].long()
        places = 21 * colors + observations[:, LAYOUT["slot_ranks"]]
        cards = scores.flatten(1).gather(1, torch.cat([places, places + 10], dim=1))
        draws = nn.functional.pad(scores[..., 20], (1, 0))  # the deck scores 0
        turns = (cards[:, :, None] + draws[:, None, :]).flatten(1)
        return turns.masked_fill(masks == 0, -1e9), states


def train(updates, horizon=8):
    """Backpropagation through `horizon` turns of each game."""
    policy = GruPolicy()
    games = lc.VectorGame(GAMES, seed=0, whole_turn=True)
    optimizer = torch.optim.Adam(policy.parameters(), 0.005)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.05, total_iters=updates)
    states = torch.zeros(GAMES, 2, 5, MEMORY)  # each seat remembers only what it saw
    for _ in range(updates):
        loss = 0
        states = states.detach()
        for _ in range(horizon):
            movers = torch.arange(GAMES), torch.from_numpy(games.player)
            observations, masks = map(torch.from_numpy, games.observe().values())
            logits, moved = policy(observations, masks, states[movers])
            actions = lc.batch_actions("champion", games)
            loss += nn.functional.cross_entropy(logits, torch.from_numpy(actions))
            _, done = games.step(actions)
            goes_on = torch.from_numpy(~done)[:, None, None, None]  # a new game starts from zero
            states = states.index_put(movers, moved) * goes_on
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return policy


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=1000)
    parser.add_argument("--deals", type=int, default=2000)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    policy = train(args.updates)

    @torch.no_grad()
    def choose(observations, masks, states):
        logits, states = policy(*map(torch.from_numpy, (observations, masks, states)))
        return logits.argmax(1).numpy(), states.numpy()

    blank = np.zeros((5, MEMORY), np.float32)
    agent = lc.ObservationAgent(
        choose, whole_turn=True, batched=True, name="gru", initial_state=blank
    )
    print(lc.evaluate(agent, "heuristic", args.deals))
