"""Encoders, trainers and agents as users write them, for specs and configs to name."""

import collections
import os
import signal

import numpy as np
import torch
from torch import nn

import lostcities_env as lc
from lostcities_env.training import SavedAgent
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
    shared = nn.Linear(8, 8)

    def __init__(self, colors, width, fault):
        super().__init__(colors, width)
        self.fault, self.calls, self.seen = fault, 0, 0.0
        self.plain_list = [nn.Linear(width, width)]
        self.gate = nn.Parameter(torch.zeros(1))
        self.attention = nn.TransformerEncoderLayer(width, 2, 8, batch_first=fault == "none")

    def forward(self, by_color, table):
        x = super().forward(by_color, table)
        self.calls += 1
        self.seen += self.training
        return {
            "none": lambda: self.attention(x),
            "flat": lambda: x.flatten(1),
            "nan": lambda: x * torch.nan,
            "nan in play": lambda: x * (torch.nan if len(x) == 32 else 1),
            "plain list": lambda: x + self.gate * self.plain_list[0](x),
            "class attribute": lambda: self.shared(x),
            "plain statistic": lambda: x + self.seen,
            "attention": lambda: self.attention(x),
            "batch mean": lambda: x - table.mean(),
            "memory": lambda: x + self.calls,
            "dropout": lambda: nn.functional.dropout(x),
            "squeeze": lambda: x.squeeze(),
            "in place": lambda: x.sigmoid().add_(1),
            "root": lambda: (0 * x).sqrt(),
        }[self.fault]()


class FailsLater(PpoLearner):
    """It passes the try-out, which has one update."""

    def __init__(self, setup, how):
        super().__init__(setup)
        self.how, self.updates = how, 0

    def update(self, schedule):
        self.updates += 1
        if self.updates == 2 and self.workers.rank == self.workers.size - 1:
            if self.how == "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            if self.how == "exits":
                raise SystemExit
            raise ValueError("the first line\nand the second")
        return super().update(schedule)


class KeepsNumpy(PpoLearner):
    def state(self):
        own = {"mean": np.mean([1.0, 2.0]), "counts": np.arange(3), "replay": np.zeros((0, 8))}
        return super().state() | own | {"seen": collections.Counter("aab")}

    def restore(self, state):
        assert (state["mean"], state["counts"].tolist()) == (1.5, [0, 1, 2])
        assert (state["replay"].shape, state["seen"].most_common(1)) == ((0, 8), [("a", 2)])
        super().restore(state)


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

    def new_game(self):
        return self

    def act(self, view):
        tens = [slot for slot, card in enumerate(view.hand) if card.value == 10]
        return 8 + tens[0] if tens and view.phase == "card" else self.champion.act(view)


class CountsItsTurns:
    """It has no `new_game`, and plays like `greedy` until its tenth turn."""

    turns = 0

    def act(self, view):
        self.turns += view.phase == "card"
        return lc.load_agent("greedy" if self.turns < 10 else "heuristic").act(view)


class Fragile:
    def act(self, view):
        return view.legal_actions[0] if view.turn < 2 else 1 / 0


def with_options(path="", depth=1):
    agent = lc.ObservationAgent(lambda _observation, mask: mask.argmax())
    agent.options = path, depth
    return agent


class Counter:
    """A learner from nothing. Its one tensor counts its updates, and its agent has memory."""

    def __init__(self, setup, fault=None):
        self.updates, self.fault = torch.zeros(1), fault
        self.gru = nn.GRUCell(808, 96)
        if fault == "no restore":
            self.restore = None

    def update(self, schedule):
        self.updates += 1
        self.gru.bias_ih.data += 1e-3 * torch.randn(3 * 96)
        faults = {
            "only metrics": {},
            "text": (256, {"loss": "low"}),
            "margin": (256, {"margin": 1}),
        }
        return faults.get(self.fault, (256, {}))

    def weights(self):
        tensors = self.gru.state_dict() | {"updates": self.updates}
        loader = {"no agent": "own_code:load_nothing", "lost": "own_code:gone"}.get(self.fault)
        saved = SavedAgent(loader or "own_code:load_gru", tensors, {"size": 96})
        if self.fault == "unfilled":
            saved = SavedAgent("own_code:load_gru", {}, {"size": 96})
        return tensors if self.fault == "state_dict" else saved

    def state(self):
        state = {"gru": self.gru.state_dict(), "updates": self.updates}
        faults = {"module": self.gru, "defaultdict": collections.defaultdict(int)}
        return state | {"more": faults.get(self.fault)}

    def restore(self, state):
        self.gru.load_state_dict(state["gru"])
        self.updates = state["updates"]


class OnItsDevice(Counter):
    """A learner from nothing whose tensors and optimiser are on `setup.device`."""

    def __init__(self, setup):
        super().__init__(setup)
        self.gru.to(setup.device)
        self.adam = torch.optim.Adam(self.gru.parameters())

    def update(self, schedule):
        (loss := self.gru.bias_ih.square().sum()).backward()
        self.adam.step()
        return 256, {"loss": loss.detach()}

    def state(self):
        return super().state() | {"adam": self.adam.state_dict()}

    def restore(self, state):
        super().restore(state)
        self.adam.load_state_dict(state["adam"])


def load_gru(tensors, size):
    gru = nn.GRUCell(808, size).requires_grad_(False)
    gru.load_state_dict({name: t for name, t in tensors.items() if name != "updates"}, strict=False)

    def choose(observations, masks, states):
        states = gru(torch.tensor(observations) / 100, torch.tensor(states)).numpy()
        draws_from_deck = np.arange(size) % 6 == 0
        return ((states + 2) * masks * draws_from_deck).argmax(axis=1), states

    return lc.ObservationAgent(choose, True, True, initial_state=np.zeros(size, np.float32))


def load_nothing(tensors, size):
    return nn.Linear(size, size)


class AgainstGreedy(PpoLearner):
    def collect(self, collector, schedule):
        return collector.collect(self.config.ppo.horizon, opponent="greedy")


class NotesItsGradient(PpoLearner):
    """Each worker's loss has a gradient of its rank in one weight, and another weight drifts."""

    def step(self, loss):
        bias = self.network.head.bias
        norm = super().step(0 * loss + 1e-3 * self.workers.rank * bias[0])
        self.gradient = float(bias.grad[0])
        table = torch.tensor([[3 * self.workers.rank, 1]] * 2)
        self.workers.average(table[:, 0])
        assert table.tolist() == [[3 * (self.workers.size - 1) / 2, 1]] * 2
        self.network.head.weight.data *= 1 + 1e-4 * self.workers.rank
        return norm

    def state(self):
        return super().state() | {"gradient": getattr(self, "gradient", None)}


class Overspends(PpoLearner):
    def update(self, schedule):
        self.updates = getattr(self, "updates", 0) + 1
        turns, metrics = super().update(schedule)
        return (turns if self.updates < 3 else 5000), metrics


class Spy:
    first_hands = set()

    def new_game(self):
        return self

    def act(self, view):
        if view.turn < 2 and view.phase == "card":
            Spy.first_hands.add(view.hand)
        return 8 if view.phase == "card" else 16


class Numbered:
    """It notes its number, and the turn at which each of its games began."""

    games = []

    def __init__(self, number):
        self.number, self.has_begun = number, False

    def new_game(self):
        return Numbered(self.number)

    def act(self, view):
        if not self.has_begun:
            self.has_begun = True
            Numbered.games.append((self.number, view.turn))
        return 8 if view.phase == "card" else 16


def load_numbered(tensors):
    return Numbered(int(tensors["number"]))


class Pretends:
    """It learns nothing, saves the policy that it was given, and reports the given metrics."""

    def __init__(self, setup, turns=10_000, **metrics):
        self.policy, self.turns, self.metrics = setup.weights, turns, metrics

    def update(self, schedule):
        return self.turns, self.metrics

    def weights(self):
        return self.policy

    def state(self):
        return {}

    def restore(self, state):
        pass


class HoldsTheChampion(Pretends):
    def weights(self):
        return lc.load_agent("champion").weights
