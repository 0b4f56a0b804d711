"""Who judges a game, in each command that needs a judge."""

import json
import shlex
from pathlib import Path

import pytest

import lostcities_env as lc
from lostcities_env.evaluation.paired import play_game
from lostcities_env.training import Weights

VARIANT = lc.Rules.of("small,cost=8")


@pytest.fixture
def mine(cli):
    """A policy file in the working folder that counts as trained on the variant."""
    weights = lc.load_agent("champion-small").weights._replace(rules=VARIANT)
    weights.save("mine.safetensors")
    weights._replace(heads=("belief",)).save("no-critic.safetensors")
    turned_round = weights.tensors | {"head.weight": -weights.tensors["head.weight"]}
    weights._replace(tensors=turned_round).save("weak.safetensors")
    return "mine.safetensors"


def typing(monkeypatch, *lines):
    typed = iter([*lines, "quit"])
    monkeypatch.setattr("builtins.input", lambda _prompt: next(typed))


def test_the_small_game_has_its_own_opponent_and_judge(cli, monkeypatch):
    typing(monkeypatch, "hint")
    out = cli("play", "--rules", "small")[1]
    assert "You play champion-small-v1" in out
    assert "The judge would" in out
    out = cli("review", "greedy", "--against", "random", "--rules=small", "--deals=1", "--json")[1]
    assert json.loads(out)["judge"] == "champion-small-v1"


@pytest.mark.parametrize("rules", [VARIANT, "piles_close_after=10"])
def test_where_no_champion_knows_the_rules_you_play_the_heuristic(cli, monkeypatch, rules):
    typing(monkeypatch)
    assert "You play heuristic-v1" in cli("play", "--rules", rules)[1]


def test_a_weak_player_is_passed_over_as_the_judge_of_its_game(mine):
    assert lc.review(play_game("weak.safetensors", mine, VARIANT, 0)).judge == mine
    with pytest.raises(lc.InputError, match="no player here knows the rules"):
        lc.review(play_game("weak.safetensors", "greedy", VARIANT, 0))


def test_a_record_is_judged_by_its_own_player_while_that_file_is_unchanged(cli, mine):
    record = play_game("greedy", mine, VARIANT, 0)
    record.save("game.json")
    assert lc.review(record).judge == mine
    assert json.loads(cli("review", "game.json", "--json")[1])["judge"] == mine
    assert cli("replay", "game.json")[0] == 0
    assert f'"judge":"{mine}"' in Path("replay.html").read_text()

    weights = Weights.load(mine)
    weights.tensors["head.bias"] += 1
    weights.save(mine)
    with pytest.raises(lc.InputError, match="no player here knows the rules"):
        lc.review(record)


def test_the_judge_gives_the_hints_and_stays_in_the_printed_commands(cli, mine, monkeypatch):
    game = ["play", "--against", "greedy", "--rules", str(VARIANT), "--seed", 0]
    typing(monkeypatch, "hint")
    assert "Your adviser, heuristic-v1, would" in cli(*game)[1]

    typing(monkeypatch, "hint", lc.describe(lc.Game(seed=0, rules=VARIANT).view(), 8), "deck")
    out = cli(*game, "--judge", mine)[1]
    assert "The judge would" in out
    review, resume = (shlex.split(part.splitlines()[0]) for part in out.split("lostcities ")[1:])
    assert cli(*review)[0] == 0
    typing(monkeypatch, "hint")
    assert "The judge would" in cli(*resume)[1]


@pytest.mark.parametrize(
    "command",
    [
        ["eval", "greedy", "--adjust-luck", "--save-games", "games"],
        ["review", "greedy", "--against", "greedy", "--save-games", "games"],
        ["replay", "greedy", "--against", "greedy"],
        ["play"],
    ],
    ids=lambda command: command[0],
)
@pytest.mark.parametrize(
    ("judge", "cause"),
    [
        ("no-critic.safetensors", "with a trained critic"),
        ("champion", "not trained on the rules"),
        ("weak.safetensors", "plays worse than heuristic"),
    ],
)
def test_an_unfit_judge_is_refused_before_any_game(cli, mine, command, judge, cause):
    code, _, err = cli(*command, "--rules", VARIANT, "--judge", judge)
    assert (code, cause in err) == (2, True)
    assert [*Path().rglob("*.json"), *Path().glob("*.html")] == []


def test_luck_is_measured_by_a_critic_that_knows_the_game(mine):
    def adjusted(agent, rules, **options):
        return lc.evaluate(agent, "heuristic", 200, rules=rules, adjust_luck=True, **options)

    assert adjusted("greedy", "small").to_dict()["judge"] == "champion-small-v1"
    assert adjusted(mine, VARIANT).judge == mine
    known, unknown = (adjusted("champion-small", VARIANT, judge=one) for one in (mine, None))
    assert (known.judge, unknown.judge) == (mine, "champion-v1")
    widths = [high - low for low, high in (known.adjusted_margin_ci, unknown.adjusted_margin_ci)]
    assert widths[0] < 0.9 * widths[1]
    with pytest.raises(lc.InputError, match="add adjust_luck=True"):
        lc.evaluate("greedy", judge="champion")
