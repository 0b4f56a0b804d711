"""What a run guarantees to a user's learner, and what it notices of the user's code."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import lostcities_env as lc
from lostcities_env import user_code
from lostcities_env.errors import ConfigError, PolicyFileError, TrainingError
from lostcities_env.training import SavedAgent, compare, train
from lostcities_env.training.ppo import PpoLearner

import own_code
from helpers import TINY
from running import assert_same_run, resumed_after

BRIEF = {"device": "cpu", "budget.turns": 768, "evaluation.deals": 0}


@pytest.fixture
def as_trainer(monkeypatch):
    def name(learner):
        monkeypatch.setattr(own_code, "Mine", learner, raising=False)
        return {"trainer": "own_code:Mine"}

    return name


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Write a module in the working folder, to be imported anew."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)

    def write(name, text):
        Path(f"{name}.py").write_text(text)
        sys.modules.pop(name, None)

    return write


def test_every_parameter_group_trains_at_its_own_rate_and_resumes(tmp_path, as_trainer):
    class Learner(PpoLearner):
        def __init__(self, setup):
            super().__init__(setup)
            self.usual, self.slow = (torch.nn.Parameter(torch.ones(1)) for _ in range(2))
            self.optimizer.add_param_group({"params": [self.usual]})
            self.optimizer.add_param_group({"params": [self.slow], "lr": 1e-3})

        def loss(self, *arguments):
            loss = super().loss(*arguments)
            return loss.plus("usual", self.usual.sum()).plus("slow", self.slow.sum())

    config = TINY | BRIEF | as_trainer(Learner)
    last = (whole := train(config, tmp_path / "whole")).metrics[-1]
    assert 0 < 1 - last["usual"] == pytest.approx(10 * (1 - last["slow"]), rel=0.01)
    assert_same_run(resumed_after(500, config, tmp_path / "broken"), whole)


def test_the_opponent_is_seeded_and_a_past_self_stays_as_it_was(tmp_path, as_trainer):
    class Learner(own_code.Pretends):
        def __init__(self, setup):
            super().__init__(setup)
            self.opponent = setup.opponent

        def update(self, schedule):
            for _, array in sorted(self.policy.tensors.items()):
                array[...] = np.random.normal(0, 0.3, array.shape)
            games = lc.VectorGame(16, seed=0, whole_turn=True)
            points = []
            while len(points) < 16:
                games.step(lc.batch_actions(self.opponent, games))
                points += games.finished.scores.tolist()
            return 256, {"points": np.mean(points)}

    config = BRIEF | as_trainer(Learner) | {"init_from": "champion", "opponent": {"past": 1}}
    whole = train(config, tmp_path / "whole")
    assert min(row["points"] for row in whole.metrics) > 10  # as only a trained policy's are
    assert_same_run(resumed_after(1, config, tmp_path / "broken"), whole)


def test_self_is_refused_where_it_could_not_follow_the_learner(tmp_path, as_trainer):
    class Learner(own_code.Pretends):
        def __init__(self, setup):
            super().__init__(setup)
            lc.evaluate(pickle.loads(pickle.dumps(setup.opponent)), deals=1)

    with pytest.raises(ConfigError, match="follows the learner only in its own process"):
        train(BRIEF | as_trainer(Learner) | {"opponent": {"self": 1}}, tmp_path)


def test_init_from_needs_a_learner_that_takes_weights(tmp_path, as_trainer):
    class Distils(own_code.Counter):
        takes_weights = True

        def __init__(self, setup):
            super().__init__(setup)
            self.updates += float(setup.weights.tensors["head.bias"].sum())

    config = BRIEF | {"init_from": "champion", "budget.turns": 1}
    with pytest.raises(ConfigError, match="takes_weights = True"):
        train(config | {"trainer": "own_code:Counter"}, tmp_path)
    assert train(config | as_trainer(Distils), tmp_path).stopped == "budget spent"


def test_a_learner_that_exits_has_failed(tmp_path):
    with pytest.raises(TrainingError, match="called exit"):
        train(TINY | {"trainer": "own_code:FailsLater", "trainer_options.how": "exits"}, tmp_path)


def test_a_saved_agent_comes_back_with_its_types(tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr(
        own_code, "load_nothing", lambda *a, **k: given.append((*a, k)) or own_code.Spy()
    )
    options = {"sizes": (64, [1]), "by_seat": {0: "a"}}
    SavedAgent("own_code:load_nothing", {"w": torch.ones(1).bfloat16()}, options).save(
        tmp_path / "a"
    )
    lc.load_agent(tmp_path / "a", trust_code=True)
    tensors, came = given[-1]
    assert (tensors["w"].dtype, came) == (torch.bfloat16, options)


LOADER = """import random, lostcities_env as lc
def load(tensors):
    return lc.ObservationAgent(lambda _, mask: {})
"""


def test_a_saved_agent_whose_loader_now_plays_otherwise_is_refused(write_module):
    write_module("loader", LOADER.format("mask.argmax()"))
    user_code.resolve("loader:load")
    SavedAgent("loader:load", {}).save("a")
    write_module("loader", LOADER.format("mask.nonzero()[0][0]"))
    lc.load_agent("a", trust_code=True)
    write_module("loader", LOADER.format("mask.nonzero()[0][-1]"))
    with pytest.raises(PolicyFileError, match="gives other outputs"):
        lc.load_agent("a", trust_code=True)


DRAWING_LOADER = """import lostcities_env as lc
class Agent:
    bot = lc.load_agent("heuristic")
    def act(self, view):
        return self.bot.act(view) if view.phase == "card" else {}
def load(tensors):
    return Agent()
"""


@pytest.mark.parametrize("rules", ["standard", "small"])
@pytest.mark.parametrize("draw", ["16", "view.legal_actions[-1]"])
def test_a_saved_agent_whose_loader_now_draws_otherwise_is_refused(write_module, rules, draw):
    write_module("loader", DRAWING_LOADER.format("self.bot.act(view)"))
    SavedAgent("loader:load", {}, rules=rules).save("a")
    lc.load_agent("a", trust_code=True)
    write_module("loader", DRAWING_LOADER.format(draw))
    with pytest.raises(PolicyFileError, match="gives other outputs"):
        lc.load_agent("a", trust_code=True)


def test_a_saved_agent_that_samples_still_loads(write_module):
    write_module("loader", LOADER.format("random.choice(mask.nonzero()[0])"))
    user_code.resolve("loader:load")
    SavedAgent("loader:load", {}).save("a")
    assert lc.evaluate("a", deals=1, trust_code=True).games == 2


def test_runs_of_other_code_are_not_pooled_but_a_comment_is_no_change(write_module):
    for seed, helper in enumerate(("TURNS = 768", "TURNS=768  # enough", "TURNS = 2 * 384")):
        write_module("helper", helper)
        write_module(
            "method",
            "from helper import TURNS\nimport own_code\n"
            "def learner(setup): return own_code.Pretends(setup, TURNS)",
        )
        train(BRIEF | {"trainer": "method:learner", "seed": seed}, f"runs/{seed}")
    groups = compare("runs").groups
    assert sorted(len(group.logs) for group in groups) == [1, 2]
    assert all(group.not_pooled.startswith("its code was") for group in groups)
