import hashlib
from collections import Counter

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import lostcities_env as lc
from lostcities_env.training import Weights

from helpers import POLICY, ROOT, ThroughViews, advanced, deck_with, play, random_views


@pytest.mark.parametrize("spec", ["greedy", "heuristic", "champion", "champion-v2"])
@pytest.mark.parametrize(("colors", "rounds"), [(5, 1), (6, 3)])
def test_batched_play_is_the_play_from_views_alone(spec, colors, rounds):
    rules = {"deals": 8, "colors": colors, "rounds": rounds}
    batched, by_view = (
        lc.evaluate(agent, "greedy", **rules) for agent in (spec, ThroughViews(spec))
    )
    assert np.array_equal(batched.margins, by_view.margins)


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("random-v1", "49b769bd9b98"),
        ("greedy-v1", "d5d238f54963"),
        ("heuristic-v1", "65dcf1fd1e99"),
    ],
)
def test_named_bots_are_frozen(name, digest):
    margins = lc.evaluate(
        name, "greedy-v1" if name != "greedy-v1" else "random-v1", 300, 6, 3
    ).margins
    assert hashlib.sha256(margins.tobytes()).hexdigest()[:12] == digest


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("champion-v1", "55597414d083"),
        ("champion-v2", "d7c2159c04bc"),
        ("champion-small-v1", "4c3d93dde09b"),
    ],
)
def test_the_champions_are_frozen(name, digest):
    weights = (ROOT / "lostcities_env" / "agents" / "policy" / f"{name}.safetensors").read_bytes()
    assert hashlib.sha256(weights).hexdigest()[:12] == digest


def test_the_small_champion_is_the_strongest_shipped_player_of_its_game():
    assert lc.load_agent("champion-small").name == "champion-small-v1"
    for other in ("heuristic", "champion"):
        assert lc.evaluate("champion-small", other, 1000, rules="small").win_rate > 0.57


def test_the_bare_champion_is_the_first():
    bare, first, second = map(lc.load_agent, ("champion", "champion-v1", "champion-v2"))
    assert bare.name == "champion-v1"
    assert bare.digest == first.digest != second.digest


@pytest.mark.parametrize("colors", [5, 6])
def test_the_agents_rank_as_named(colors):
    champions = [("champion", "heuristic"), ("champion-v2", "heuristic")]
    for better, worse in [("greedy", "random"), ("heuristic", "greedy"), *champions]:
        assert lc.evaluate(better, worse, 400, colors).win_rate_ci[0] > 0.55


def test_random_is_uniform_over_the_legal_actions_and_repeatable():
    view = list(random_views(0))[60]
    agent, twin = lc.load_agent("random", seed=1), lc.load_agent("random", seed=1)
    actions = [agent.act(view) for _ in range(2000)]
    assert actions[:20] == [twin.act(view) for _ in range(20)]
    counts = Counter(actions)
    assert sorted(counts) == list(view.legal_actions)
    assert max(counts.values()) < 1.5 * min(counts.values())


def test_greedy_plays_its_smallest_step_up():
    game = lc.Game(decks=[deck_with([(0, 4), (0, 6), (1, 3)])])
    play(game, "play yellow 4", "deck").step(8)
    game.step(16)
    assert lc.describe(game.view(), lc.load_agent("greedy").act(game.view())) == "play yellow 6"


@pytest.mark.parametrize("spec", ["greedy", "heuristic", POLICY])
def test_of_identical_wagers_the_lowest_slot_is_picked(spec):
    agent = lc.load_agent(spec)
    for view in (view for seed in range(4) for view in random_views(seed) if view.phase == "card"):
        slot = agent.act(view) % 8
        assert view.hand.index(view.hand[slot]) == slot


def test_a_policy_plays_its_most_likely_move_or_samples():
    view = lc.Game(seed=0).view()
    sampler = lc.load_agent(POLICY, seed=0, temperature=1)
    probabilities = sampler.probabilities(view)
    assert probabilities.sum() == pytest.approx(1)
    assert set(np.flatnonzero(probabilities)) <= set(view.legal_actions)
    assert lc.load_agent(POLICY).act(view) == probabilities.argmax()
    counts = np.bincount([sampler.act(view) for _ in range(1000)], minlength=22)
    assert counts / 1000 == pytest.approx(probabilities, abs=0.06)


@pytest.mark.parametrize("whole_turn", [False, True])
@pytest.mark.parametrize("batched", [False, True])
def test_an_observation_agent_plays_alike_in_batches_and_from_views(whole_turn, batched):
    def choose(observation, mask):
        assert mask.ndim == 1 + batched
        salt = observation.sum(axis=-1, keepdims=True)
        return (mask * (1 + (np.arange(mask.shape[-1]) + salt) * 37 % 101)).argmax(axis=-1)

    agent = lc.ObservationAgent(choose, whole_turn, batched)
    first, second = (lc.evaluate(a, "greedy", 4).margins for a in (agent, ThroughViews(agent)))
    assert np.array_equal(first, second)


def test_a_whole_turn_function_that_samples_stays_legal_through_views():
    rng = np.random.default_rng(0)
    agent = lc.ObservationAgent(lambda _, mask: rng.choice(np.flatnonzero(mask)), whole_turn=True)
    assert all(agent.act(view) in view.legal_actions for view in random_views(0))


def test_every_member_of_a_mixture_gets_whole_games():
    pool = lc.Mixture([lc.load_agent("greedy"), lc.load_agent("heuristic")])
    mixed, *pure = (lc.evaluate(a, "greedy", 100).margins for a in (pool, *pool.members))
    assert ((mixed == pure[0]) | (mixed == pure[1])).all()
    assert all((mixed != margins).mean() > 0.3 for margins in pure)


def test_a_module_in_the_working_folder_gives_an_agent(tmp_path, monkeypatch):
    (tmp_path / "my_first.py").write_text(
        "class First:\n    def act(self, view): return view.legal_actions[0]"
    )
    monkeypatch.chdir(tmp_path)
    assert lc.evaluate("my_first:First", "random", 2).agent == "my_first:First"


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("heuristic-v9", {}, "Did you mean 'heuristic-v1'.* An agent is random, greedy"),
        ("no_such_module:make", {}, "No module named"),
        ("os:getcwd", {}, "has no act"),
        (42, {}, "has no act"),
        ("greedy", {"temperature": 1}, "only to a saved policy"),
        ("champion", {"temperature": -1}, "at least 0"),
        ("champion", {"deals": 4}, "unknown option"),
        ("search[dels=4]:greedy", {}, "Did you mean 'deals'"),
        ("search[deals=0]:greedy", {}, "deals must be from 2"),
        ("search:search:greedy", {}, "cannot be the base"),
    ],
)
def test_bad_specs(spec, options, message):
    with pytest.raises(lc.InputError, match=message):
        lc.load_agent(spec, **options)


def test_the_working_folder_comes_first_and_a_hidden_file_is_refused(tmp_path, monkeypatch):
    for folder, action in ((tmp_path / "clone", 8), (tmp_path, 15)):
        folder.mkdir(exist_ok=True)
        (folder / "twin.py").write_text(f"class A:\n def act(self, view): return {action}")
    monkeypatch.syspath_prepend(tmp_path / "clone")
    monkeypatch.chdir(tmp_path)
    assert lc.load_agent("twin:A").act(None) == 15
    monkeypatch.chdir("clone")
    with pytest.raises(lc.InputError, match=r"twin\.py is hidden by another module"):
        lc.load_agent("twin:A")


@pytest.mark.parametrize(
    ("spec", "name"),
    [("champion", "temperature"), ("champion", "weights"), ("search:greedy", "effort")],
)
def test_what_an_agents_name_states_cannot_be_changed(spec, name):
    with pytest.raises(lc.InputError, match=f"the {name} of agent .* cannot change"):
        setattr(lc.load_agent(spec), name, 2)


def test_a_mixtures_games_do_not_depend_on_names_and_one_inside_another_draws_apart():
    def margins(*members):
        return lc.evaluate(lc.Mixture(list(members)), "greedy", 400).margins

    bot = lc.load_agent("heuristic")
    assert np.array_equal(margins(bot, "greedy"), margins(bot.named("other"), "greedy"))
    nested, pure = margins(lc.Mixture(["greedy", bot]), "greedy"), margins("greedy")
    assert (nested != pure).mean() == pytest.approx(0.25, abs=0.05)


def test_a_policy_runs_on_one_blas_thread_and_gives_the_others_back(monkeypatch):
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    seen = []
    monkeypatch.setattr(
        "lostcities_env._core.activations.add_relu", lambda *_: seen.append(counts())
    )
    with threadpool_limits(2, user_api="blas"):
        lc.load_agent(POLICY).act(lc.Game().view())
        assert (seen[0], counts()) == ({1}, {2})


def test_a_forfeited_game_has_no_value():
    game = advanced(0, 31)
    game.forfeit()
    with pytest.raises(lc.InputError, match="forfeited"):
        lc.load_agent("champion").value(game.view(1))


def test_weights_made_by_hand_have_no_trained_heads(tmp_path):
    trained = lc.load_agent("champion").weights
    Weights(trained.shape, trained.tensors).save(tmp_path / "mine")
    assert lc.load_agent(tmp_path / "mine").weights.heads == ()
