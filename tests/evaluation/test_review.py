import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

import lostcities_env as lc
from lostcities_env.evaluation.losses import Seat, summarize
from lostcities_env.evaluation.paired import play_game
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


def test_it_ranks_the_champion_above_the_heuristic_above_greedy(cli):
    cli("eval", "heuristic", "--against", "greedy", "--deals", 2, "--save-games", "games")
    heuristic, greedy = reviewed(cli, "games")
    (champion,) = reviewed(cli, "champion", "--against", "heuristic", "--deals", 2)
    assert champion["lost"]["points"] < 3 < heuristic["lost"]["points"] < greedy["lost"]["points"]
    low, high = greedy["lost"]["points_ci"]
    assert (greedy["agent"], greedy["rounds"]) == ("greedy-v1", 4)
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


def test_every_form_of_a_review_says_when_its_judge_is_weak(cli, tmp_path):
    for name, turns in (("weak.json", 40), ("usual.json", 400)):
        game = lc.Game(seed=0, piles_close_after=turns)
        game.step(8)
        game.record().save(name)
        _, _, warned = cli("replay", name, "--review")
        page = (tmp_path / "replay.html").read_text()
        outputs = [warned, page, cli("review", name)[1], cli("review", name, "--json")[1]]
        assert ["plays badly" in output for output in outputs] == [name == "weak.json"] * 4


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
