"""Encoders, trainers and agents as users write them, for specs and configs to name."""

import os

import torch
from torch import nn

import lostcities_env as lc
from lostcities_env.training.ppo import PpoLearner


class Noisy(nn.Module):
    """It has buffers of floats and of counts, and draws random numbers."""

    def __init__(self, colors, width, dropout=0.1):
        super().__init__()
        self.color, self.table = nn.Linear(150, width), nn.Linear(58, width)
        self.norm, self.dropout = nn.BatchNorm1d(width), nn.Dropout(dropout)

    def forward(self, by_color, table):
        features = self.color(by_color) + self.table(table)[:, None]
        return self.dropout(self.norm(features.transpose(1, 2)).transpose(1, 2)).relu()


class Faulty(Noisy):
    def __init__(self, colors, width, fault):
        super().__init__(colors, width)
        self.fault = fault

    def forward(self, by_color, table):
        features = super().forward(by_color, table)
        return {"flat": features.flatten(1), "nan": features * torch.nan}[self.fault]


class FailsOnce(PpoLearner):
    updates = 0

    def update(self, schedule):
        self.updates += 1
        if (self.updates, self.workers.rank, os.environ["TORCHELASTIC_RESTART_COUNT"]) == (
            3,
            1,
            "0",
        ):
            os._exit(1)
        return super().update(schedule)


class FailsForSeed(PpoLearner):
    def __init__(self, setup, seed):
        if setup.config.seed == seed:
            raise ArithmeticError("an unlucky seed")
        super().__init__(setup)


class Drifts(PpoLearner):
    def step(self, loss):
        norm = super().step(loss)
        self.network.head.weight.data *= 1 + 1e-4 * self.workers.rank
        return norm


class Diarist:
    """It raises unless it has been shown every one of its seat's steps in one game."""

    def __init__(self):
        self.last, self.bot = None, lc.load_agent("greedy")

    def new_game(self):
        return Diarist()

    def act(self, view):
        if self.last and self.last.round == view.round:
            assert view.player == self.last.player
            assert view.turn == self.last.turn + 2 * (view.phase == "card")
            assert view.phase == "card" or view.laid in self.last.hand
        else:
            assert view.turn < 2
            assert view.round == (self.last.round + 1 if self.last else 0)
        self.last = view
        return self.bot.act(view)


class Wasteful:
    """The champion, but that it throws away its tens."""

    def __init__(self):
        self.champion = lc.load_agent("champion")

    def act(self, view):
        tens = [slot for slot, card in enumerate(view.hand) if card.value == 10]
        return 8 + tens[0] if tens and view.phase == "card" else self.champion.act(view)


class Fragile:
    def act(self, view):
        return view.legal_actions[0] if view.turn < 2 else 1 / 0


def with_options(path="", depth=1):
    agent = lc.ObservationAgent(lambda _observation, mask: mask.argmax())
    agent.options = path, depth
    return agent
