"""Going on from any game, the records of finished games, and whole turns in words."""

import gymnasium
import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env.errors import RecordError

from helpers import advanced, random_views, same, sample

BOT = lc.load_agent("heuristic")


def midgame(steps=42, **rules):
    """Seat 1 is to lay a card, and the scores are not level."""
    return advanced(0, steps, **rules)


def lead(scores, seat):
    return scores[seat] - scores[1 - seat]


@pytest.mark.parametrize("steps", [42, 43])
@pytest.mark.parametrize("sampled", [False, True])
def test_the_aec_environment_goes_on_from_a_copy_and_pays_only_for_what_follows(steps, sampled):
    game = lc.Game.from_view(midgame(steps).view(), 0) if sampled else midgame(steps)
    env, before, paid = lc.env(reward="score"), game.view(), 0
    env.reset(options={"game": game})
    assert (env.agent_selection, env.infos["player_0"]["scores"]) == ("player_1", game.scores)
    assert same(env.last()[0], lc.observe(before))
    while not env.game.done:
        env.step(BOT.act(env.game.view()))
        paid += env.rewards["player_0"]
    assert paid == lead(env.game.scores, 0) - lead(game.scores, 0) != lead(env.game.scores, 0)
    assert game.view() == before
    if sampled:
        with pytest.raises(RecordError, match="sampled from a view"):
            env.record()
    else:
        assert env.record().replay().scores == env.game.scores


@pytest.mark.parametrize(("seat", "taken", "turn"), [(None, 1, 21), (1, 1, 21), (0, 0, 22)])
def test_a_gymnasium_learner_is_the_mover_unless_its_seat_is_fixed(seat, taken, turn):
    env = gymnasium.make("LostCities-v0", seat=seat).unwrapped
    envs = gymnasium.make_vec("LostCities-v0", 8, seat=seat)
    for seed in range(4):
        assert env.reset(seed=seed, options={"game": midgame()})[1]["seat"] == taken
        assert (env.game.view().turn, env.game.player) == (turn, taken)
    assert envs.reset(seed=0, options={"game": midgame()})[1]["seat"].tolist() == [taken] * 8
    assert {envs.view(row) for row in range(8)} == {env.game.view()}


def test_a_reset_mask_gives_the_position_to_some_games():
    envs = gymnasium.make_vec("LostCities-v0", 2)
    envs.reset(seed=0)
    other = envs.view(0)
    envs.reset(options={"game": midgame(), "reset_mask": np.array([False, True])})
    assert [envs.view(0), envs.view(1)] == [other, midgame().view()]


def test_games_that_are_set_alike_end_alike_and_are_then_dealt_apart():
    game = midgame(rounds=3)
    games = lc.VectorGame(3, seed=0, reward="score", rules=game.rules)
    games.set_game(0, game)
    games.set_game(1, game)
    games.set_game(2, lc.Game.from_view(game.view(), 0))
    records = {}
    while len(records) < 3:
        games.step(lc.batch_actions("heuristic", games))
        for row, record, scores in zip(
            games.finished.rows, games.finished_records(), games.finished.scores, strict=True
        ):
            records.setdefault(row, record)
            assert record is None or record.replay().scores == tuple(scores)
    assert records[0] == records[1]
    assert records[0].actions[:42] == game.record().actions
    assert records[2] is None
    assert len({games.record(row).decks for row in range(3)}) == 3


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_environment_gives_the_records_of_its_finished_games(mode):
    envs = gymnasium.make_vec("LostCities-v0", 4, rules="small", autoreset_mode=mode)
    (seen, _), rng, count = envs.reset(seed=0), np.random.default_rng(0), 0
    for _ in range(100):
        seen, _, done, _, info = envs.step(sample(seen["action_mask"], rng))
        scores = info.get("final_info", info)["scores"][done].tolist()
        assert [list(record.replay().scores) for record in envs.finished_records()] == scores
        count += len(scores)
    assert count > 4


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (midgame(6, rules="small"), "has the rules small, and the environment has standard"),
        (midgame(piles_close_after=9), "has the rules piles_close_after=9"),
        (midgame(10_000), "is over"),
        (midgame(43), "must not be in its draw phase"),
        (midgame().view(), "must be an lc.Game, not View.*from_view"),
    ],
)
def test_a_position_that_does_not_fit_is_refused_and_changes_nothing(game, message):
    games = lc.VectorGame(1, seed=0, whole_turn=True)
    before = games.view(0)
    with pytest.raises(lc.InputError, match=message):
        games.set_game(0, game)
    assert games.view(0) == before
    single = gymnasium.make("LostCities-v0", whole_turn=True).unwrapped
    for env in (
        lc.env(whole_turn=True),
        single,
        gymnasium.make_vec("LostCities-v0", whole_turn=True),
    ):
        env.reset(seed=0)
        before = env.record(0) if hasattr(env, "num_envs") else env.record()
        with pytest.raises(lc.InputError, match=message):
            env.reset(seed=1, options={"game": game})
        assert (env.record(0) if hasattr(env, "num_envs") else env.record()) == before


def test_a_learner_must_have_a_move_to_make():
    one_card = {"colors": 3, "max_value": 3, "wager_cards": 1, "hand_size": 4}
    with pytest.raises(lc.InputError, match=r"a deck of one card.*use seat=0"):
        gymnasium.make("LostCities-v0", rules=one_card, seat=1)
    assert not gymnasium.make_vec("LostCities-v0", 16, rules=one_card).reset()[1]["seat"].any()
    last = next(view for view in random_views(0) if view.deck_size == 1)
    for game, problem in ((midgame(43), "middle of"), (lc.Game.from_view(last), "could end it")):
        env = gymnasium.make("LostCities-v0", seat=1 - game.player)
        with pytest.raises(lc.InputError, match=problem):
            env.reset(options={"game": game})
    with pytest.raises(lc.InputError, match="'game' or 'decks'"):
        lc.env().reset(options={"game": midgame(), "decks": midgame().record().decks})


@pytest.mark.parametrize("rules", [{"colors": 6}, {"colors": 3, "hand_size": 2}])
def test_each_whole_turn_is_described_as_its_steps_and_parsed_back(rules):
    for view in [view for view in random_views(0, **rules) if view.phase == "card"][:12]:
        mask = lc.observe(view, whole_turn=True)["action_mask"]
        for action, is_legal in enumerate(mask):
            card, draw = divmod(action, view.colors + 1)
            if card % 8 >= len(view.hand):
                continue
            text = lc.describe(view, action, whole_turn=True)
            assert text == f"{lc.describe(view, card)}, {lc.describe(view, 16 + draw)}"
            if is_legal:
                assert lc.describe(view, lc.parse_action(view, text, True), True) == text
            else:
                with pytest.raises(lc.IllegalActionError, match=f"cannot {text}: "):
                    lc.parse_action(view, text, whole_turn=True)


def test_a_whole_turn_as_people_write_it():
    view = lc.Game(seed=0).view()
    card = lc.describe(view, 8)
    for joint in (
        " and draw from the deck.",
        ", then draw",
        " draw deck",
        "; deck",
        ". **Draw deck**",
    ):
        assert lc.parse_action(view, card + joint, whole_turn=True) == 48
    for text in (card, "draw deck", f"draw deck, {card}", f"{card}, deck, deck", ""):
        with pytest.raises(lc.IllegalActionError, match="try 'play yellow wager, draw deck'"):
            lc.parse_action(view, text, whole_turn=True)
    with pytest.raises(lc.InputError, match="the view from its start"):
        lc.describe(midgame(43).view(), 0, whole_turn=True)
