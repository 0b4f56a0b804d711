import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

import lostcities_env as lc
from lostcities_env.evaluation.paired import play_game
from lostcities_env.evaluation.points_lost import Seat, summarize
from lostcities_env.game.rules import Rules


def reviewed(cli, *arguments):
    code, out, err = cli("review", *arguments, "--json")
    assert code == 0, err
    return json.loads(out)["agents"]


def test_it_finds_a_planted_habit_and_its_command_shows_the_move(cli):
    (losses,) = reviewed(cli, "own_code:Wasteful", "--against", "champion", "--deals", 1)
    assert losses["by_kind"]["discard"]["points"] > 0.8 * losses["lost"]["points"] > 20
    assert all(move["played"].endswith(" 10") for move in losses["worst"])
    for parts in (losses["by_kind"], losses["by_stage"]):
        assert sum(p["points"] for p in parts.values()) == pytest.approx(losses["lost"]["points"])
    worst = losses["worst"][0]
    assert cli(*shlex.split(worst["command"])[1:])[0] == 0
    page = Path("replay.html").read_text()
    assert f'"firstStep":{worst["step"]},' in page
    assert f'"cost":{worst["cost"]}' in page


def test_the_heuristic_loses_points_and_greedy_more(cli):
    cli("eval", "heuristic", "--against", "greedy", "--deals", 2, "--save-games", "games")
    for second in Path("games").glob("*seat-1.json"):
        second.unlink()
    heuristic, greedy = reviewed(cli, "games")
    assert 3 < heuristic["lost"]["points"] < greedy["lost"]["points"]
    low, high = greedy["lost"]["points_ci"]
    assert (greedy["agent"], greedy["rounds"]) == ("greedy-v1", 2)
    assert low < greedy["lost"]["points"] < high


def test_the_champions_own_moves_lose_nothing_though_a_search_finds_better_ones():
    review = lc.review(play_game("champion", "heuristic", Rules(), 3), seats=[0])
    (champion,) = summarize([Seat("champion", review, 0, "")]).agents
    assert any(move.better and move.cost for move in review.moves)
    assert champion.lost.points == 0


def test_a_card_that_is_missed_turn_after_turn_is_one_mistake():
    """In the second round a red 6 lies on its pile for 26 turns, and the heuristic leaves it."""
    record = play_game("heuristic", "champion", Rules(colors=6, rounds=3), 1)
    review = lc.review(replace(record, actions=record.actions[:220], scores=None), seats=[0])
    misses = [move for move in review.moves if move.is_mistake and move.better == "draw red"]
    (listed,) = (mistake for mistake in review.mistakes if mistake.better == "draw red")
    assert len(misses) > 10
    assert (review.occasions(listed), listed.cost) == (misses, max(miss.cost for miss in misses))
    # Different discards, each in place of the same play, are different mistakes.
    assert [mistake.better for mistake in review.mistakes].count("play blue wager") == 2

    split = review.split()
    assert split["seat_0"] == -sum(mistake.cost for mistake in review.mistakes)
    assert abs(split["rest"]) < 20
    (losses,) = summarize([Seat("heuristic", review, 0, "")]).agents
    assert losses.mistakes == len(review.mistakes)
    assert losses.by_kind["draw"].points * losses.rounds < 1.5 * listed.cost


def test_a_move_is_judged_only_on_what_its_player_could_see():
    record = play_game("random", "greedy", Rules(), 0)
    (deck,), start = record.decks, replace(record, actions=record.actions[:2], scores=None)
    other = replace(start, decks=((*deck[:8], *deck[:7:-1]),))
    assert lc.review(start).moves == lc.review(other).moves
    assert any(move.cost for move in lc.review(start).moves)


def test_a_record_without_moves_has_nothing_to_judge(cli):
    lc.Game(seed=0).record().save("empty.json")
    assert reviewed(cli, "empty.json") == []
    assert cli("replay", "empty.json", "--review")[0] == 0


@pytest.mark.parametrize("rules", ["piles_close_after=40", "cost=30", "small,cost=12"])
def test_a_review_without_a_judge_of_its_rules_is_refused_with_a_command_that_trains_one(
    cli, rules
):
    play_game("greedy", "greedy", Rules.of(rules), 0).save("game.json")
    for command in (["replay", "game.json", "--review"], ["review", "game.json"]):
        for flags in ([], ["--judge", "champion"], ["--judge", "heuristic"]):
            code, _, err = cli(*command, *flags)
            assert (code, f"train quick env.rules={rules} --out" in err) == (2, True)


def test_the_command_that_trains_a_judge_gives_one(cli):
    play_game("random", "random", Rules.of("small,cost=8"), 0).save("game.json")
    training = shlex.split(cli("review", "game.json")[2].partition("lostcities ")[2])
    brief = ["budget.turns=1", "env.num_envs=2", "evaluation.deals=0", "ppo.learning_rate=1e-9"]
    assert cli(*training, *brief, "init_from=champion-small")[0] == 0
    summary = json.loads(cli("review", "game.json", "--judge", "runs/judge", "--json")[1])
    assert summary["judge"] == "runs/judge"
    assert cli(*shlex.split(summary["agents"][0]["worst"][0]["command"])[1:])[0] == 0


def test_where_no_expedition_repays_only_playing_is_a_mistake():
    review = lc.review(play_game("greedy", "own_code:Spy", Rules(max_value=5), 0))
    assert review.judge == "heuristic-v1"
    assert {move.seat for move in review.mistakes} == {0}


def test_a_record_past_the_limit_is_refused(cli):
    """The players pass cards to and fro, through two piles."""
    game, actions = lc.Game(seed=0, piles_close_after=10**6), []
    while len(actions) <= 2 * 16_385:
        view = game.view()
        if view.phase == "card":
            action = next(8 + s for s, card in enumerate(view.hand) if not view.piles[card.color])
        else:
            action = view.legal_actions[-1]
        game.step(action)
        actions.append(action)
    record = lc.Game(seed=0, piles_close_after=10**6).record()
    replace(record, actions=tuple(actions), scores=None).save("long.json")
    for command in ("replay", "review"):
        code, _, err = cli(command, "long.json")
        assert (code, "the limit for a replay or a review is 16,384" in err) == (2, True)
