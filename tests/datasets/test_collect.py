import json
import resource
import signal
import subprocess
import sys
from pathlib import Path

import minari
import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env.datasets import episodes as module
from lostcities_env.game import seeds

import referee
from helpers import COMMAND, ThroughViews, same
from running import child, wait_until

MIX = ["champion[temperature=0.7]", "heuristic", "random"]


def split(data):
    ends = np.flatnonzero(data["terminations"]) + 1
    for number, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        own = {key: rows[start:end] for key, rows in data.items()}
        yield own | {"final_observations": data["final_observations"][number]}


def assert_the_referee_agrees(episodes, rules, seed):
    """Replay each pair of episodes. Each row must follow from a view, which has no hidden card."""
    rules, episodes = lc.Rules.of(rules), list(episodes)
    deals = seeds.series(seed, "data set", len(episodes) // 2).tolist()
    for deal, *seats in zip(deals, episodes[::2], episodes[1::2], strict=True):
        decks = lc.Game(rules=rules, seed=deal).record().decks
        game, rows = referee.Game(decks=decks, **vars(rules)), [0, 0]
        while not game.done:
            own, row = seats[game.player], rows[game.player]
            seen = lc.observe(game.view(), whole_turn=True)
            assert same(
                seen,
                {"observation": own["observations"][row], "action_mask": own["action_masks"][row]},
            )
            lead = np.subtract(*game.scores) * (1 - 2 * game.player)
            assert own["rewards"][:row].sum() == (lead if row else 0)
            rows[game.player] += 1
            card, draw = divmod(int(own["actions"][row]), rules.colors + 1)
            game.step(card)
            game.step(16 + draw)
        for seat, own in enumerate(seats):
            assert len(own["actions"]) == rows[seat]
            assert own["rewards"].sum() == game.scores[seat] - game.scores[1 - seat]
            final = lc.observe(game.view(seat), whole_turn=True)["observation"]
            assert np.array_equal(own["final_observations"], final)


@pytest.mark.parametrize("rules", ["standard", "small,rounds=3", "colors=6,hand_size=3"])
def test_each_seat_is_an_episode_that_the_referee_replays(rules, monkeypatch):
    monkeypatch.setattr(module, "_BATCH_ROUNDS", 6)
    data = lc.collect(MIX, 800, rules, seed=5)
    episodes = list(split(data))
    assert_the_referee_agrees(episodes, rules, seed=5)
    assert [set(own["episodes"]) for own in episodes] == [{n} for n in range(len(episodes))]
    assert {len(set(own["agents"])) for own in episodes} == {1}
    last_game = sum(len(own["actions"]) for own in episodes[-2:])
    assert len(data["actions"]) - last_game < 800 <= len(data["actions"])
    assert {data[key].dtype.name for key in ("observations", "action_masks", "actions")} == {"int8"}


def test_the_seed_alone_decides_the_data_and_no_torch_is_needed():
    first = lc.collect(MIX, 2e3, seed=1)
    assert same(first, lc.collect(MIX, 2000, seed=1))
    assert not same(first, lc.collect(MIX, 2000, seed=2))
    code = (
        "import sys, lostcities_env as lc; lc.collect('champion', 9); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("agent", ["random", "champion[temperature=1]", "champion[temperature=3]"])
def test_log_probabilities_are_those_with_which_the_turns_were_drawn(agent):
    """For any one turn in each position, the mean of [it was taken] / its probability is 1."""
    data = lc.collect([agent], 30_000, rules="hand_size=2,colors=2,cost=5")
    seen = data["observations"], data["action_masks"]
    likeliest = lc.load_agent("champion").log_probabilities(*seen).argmax(axis=1)
    weights = (data["actions"] == likeliest) / np.exp(data["log_probabilities"])
    assert weights.mean() == pytest.approx(1, abs=0.04)


def test_a_certain_agent_has_0_and_one_that_cannot_say_has_nan():
    data = lc.collect(["greedy", "champion", ThroughViews("greedy")], 2000)
    by_agent = [data["log_probabilities"][data["agents"] == place] for place in range(3)]
    assert [set(map(str, values)) for values in by_agent] == [{"0.0"}, {"0.0"}, {"nan"}]
    greedy = data["actions"][data["agents"] != 1]
    assert not (greedy % 6).any()  # it always draws from the deck


def test_a_seat_that_never_moves_has_no_episode():
    data = lc.collect(["random"], 5, "colors=3,max_value=4,wager_cards=0,hand_size=4")
    assert (data["episodes"].tolist(), len(data["final_observations"])) == ([0, 1, 2, 3, 4], 5)


def test_the_command_writes_the_same_arrays(cli):
    assert cli("dataset", *MIX, "--turns", "5e2", "--rules", "small", "--out", "a/d.npz")[0] == 0
    assert same(dict(np.load("a/d.npz")), lc.collect(MIX, 500, "small"))


@pytest.fixture
def datasets(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", "sets")
    monkeypatch.setattr(module, "_BATCH_ROUNDS", 4)
    return tmp_path / "sets"


def test_minari_loads_the_episodes_the_scores_and_the_environment(cli, datasets):
    command = ["dataset", *MIX, "--turns", 400, "--rules", "small", "--seed", 3, "--minari"]
    assert cli(*command, "lostcities/mix-v0")[0] == 0
    stored, data = minari.load_dataset("lostcities/mix-v0"), lc.collect(MIX, 400, "small", 3)
    episodes = [
        {"observations": one.observations["observation"], "actions": one.actions}
        | {"action_masks": one.observations["action_mask"], "rewards": one.rewards}
        | {"final_observations": one.observations["observation"][-1]}
        for one in stored
    ]
    assert_the_referee_agrees(episodes, "small", seed=3)
    for key in ("log_probabilities", "agents"):
        assert np.array_equal(np.concatenate([one.infos[key][:-1] for one in stored]), data[key])

    env = stored.recover_environment()
    assert env.unwrapped.rules == lc.Rules.of("small")
    types = {name: str(space.dtype) for name, space in stored.observation_space.items()}
    assert types == {"observation": "float32", "action_mask": "int32"}  # TorchRL knows no int8
    assert {name: str(rows.dtype) for name, rows in stored[0].observations.items()} == types
    assert env.reset(seed=0)[0] in stored.observation_space
    low, high = minari.get_normalized_score(stored, np.array([-60, 0]))
    assert low < 0.5 < high < 1
    assert (
        json.loads((datasets / "lostcities/mix-v0/data/metadata.json").read_text())["agents"][2]
        == "random-v1"
    )
    assert "exists already" in cli(*command, "lostcities/mix-v0")[2]


@pytest.mark.parametrize("agent", ["random", "greedy", ThroughViews("random")])
def test_our_network_offers_every_logged_action(agent):
    data = lc.collect([agent], 2000, "small")
    log_p = lc.load_agent("champion").log_probabilities(data["observations"], data["action_masks"])
    assert log_p[np.arange(len(log_p)), data["actions"]].min() > -1e4


def test_the_chance_of_a_random_wager_counts_its_like():
    """Weighting each logged move by 1 / chance counts the distinct moves, on average."""
    data = lc.collect(["random"], 20_000, "colors=2,max_value=3,hand_size=4,piles_close_after=0")
    log_p = lc.load_agent("champion").log_probabilities(data["observations"], data["action_masks"])
    distinct_moves = (log_p > -1e4).sum(axis=1).mean()
    assert np.exp(-data["log_probabilities"]).mean() == pytest.approx(distinct_moves, rel=0.02)


class Rival:
    """It stands in for a second command that ends first."""

    def new_game(self):
        return self

    def act(self, view):
        Path("d.npz").write_text("the other")
        return view.legal_actions[0]


def test_a_file_that_appears_meanwhile_is_kept_and_so_is_the_data(cli, monkeypatch):
    monkeypatch.setattr(lc, "Rival", Rival, raising=False)
    code, _, err = cli("dataset", "lostcities_env:Rival", "--turns", 10, "--out", "d.npz")
    assert (code, "is in d-2.npz" in err, Path("d.npz").read_text()) == (2, True, "the other")
    assert len(np.load("d-2.npz")["actions"]) >= 10


@pytest.mark.parametrize(
    ("output", "number"),
    [(["--out", "d.npz"], signal.SIGHUP), (["--minari", "mine/data-v0"], signal.SIGTERM)],
)
def test_a_signal_leaves_nothing(tmp_path, datasets, output, number):
    command = [*COMMAND, "dataset", "heuristic", "--turns", "2e6", *output]
    with child(command, cwd=tmp_path) as process:
        wait_until(lambda: any(tmp_path.rglob("*.partial")))
        process.send_signal(number)
        assert process.wait() == -number
    assert [path for path in tmp_path.rglob("*") if path != datasets] == []


def test_a_full_disk_gets_our_message_and_leaves_nothing(tmp_path, datasets):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000))

    command = [*COMMAND, "dataset", "greedy", "--turns", "1e4", "--minari", "mine/data-v0"]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=limit_files, capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"cannot write mine/data-v0" in done.stderr
    assert list(datasets.iterdir()) == []


class Interrupts:
    def __init__(self):
        self.moves = iter(range(500))

    def new_game(self):
        return self

    def act(self, view):
        if next(self.moves, None) is None:
            raise KeyboardInterrupt
        return view.legal_actions[0]


@pytest.mark.parametrize("output", [["--out", "d.npz"], ["--minari", "d-v0"]])
def test_an_interrupted_write_leaves_nothing(cli, tmp_path, datasets, monkeypatch, output):
    monkeypatch.setattr(lc, "Interrupts", Interrupts, raising=False)
    assert cli("dataset", "lostcities_env:Interrupts", "--turns", 5000, *output)[0] == 130
    assert [path for path in tmp_path.rglob("*") if path != datasets] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--turns", "0", "--out", "d.npz"], "turns must be from 1"),
        (["--turns", "1.5", "--out", "d.npz"], "turns must be an integer"),
        (["--turns", "1e7", "--out", "d.npz"], "the limit is 8 GiB"),
        (["--turns", "9", "--rules", "piles_close_after=99999999", "--out", "d.npz"], "8 GiB"),
        (["--turns", "1e12", "--minari", "d-v0"], "to 1,000,000,000"),
        (["--turns", "9", "--out", "old.npz"], "exists already"),
        (["--turns", "9", "--out", "d.csv"], "end it in .npz"),
        (["--turns", "9", "--minari", "mix"], "a Minari id is like"),
        (["--turns", "9", "--minari", "../mix-v0"], "a Minari id is like"),
        (["--turns", "9"], "give either"),
    ],
)
def test_bad_input_is_refused_before_any_game(
    cli, tmp_path, datasets, monkeypatch, arguments, message
):
    monkeypatch.setattr(module.Episodes, "_play", None)
    (tmp_path / "old.npz").write_text("my work")
    code, _, err = cli("dataset", "greedy", *arguments)
    assert (code, message in err, (tmp_path / "old.npz").read_text()) == (2, True, "my work")
