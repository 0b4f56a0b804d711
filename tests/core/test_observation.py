import hashlib
from dataclasses import replace

import numpy as np
import pytest

import lostcities_env as lc

import referee
from helpers import advanced, random_views, same, sample

VALUES = (0, *range(2, 11))


def values_in(counts):
    return tuple(np.repeat(VALUES, counts).tolist())


def cards_in(planes):
    return tuple((c, v) for c, counts in enumerate(planes) for v in values_in(counts))


def marked(column):
    return next(((c, int(v) * (v > 1)) for c, (v,) in enumerate(column) if v), None)


@pytest.mark.parametrize("colors", [5, 6])
def test_the_observation_holds_the_view(colors):
    layout = lc.observation_layout(colors)
    for view in random_views(colors, colors, rounds=3):
        observation, mask = lc.observe(view).values()
        part = {name: observation[at].astype(int) for name, at in layout.items()}
        number = {name: int(p @ [100, 10, 1]) for name, p in part.items() if p.shape == (3,)}
        assert tuple(np.flatnonzero(mask)) == view.legal_actions
        assert cards_in(part["hand"]) == view.hand
        assert cards_in(part["opponent_known"]) == view.opponent_known
        assert tuple(map(values_in, part["expedition"])) == view.expeditions
        assert tuple(map(values_in, part["opponent_expedition"])) == view.opponent_expeditions
        piles = tuple(tuple(v * (v > 1) for v in pile[::-1] if v) for pile in part["pile"])
        assert piles == view.piles
        assert marked(part["laid"]) == view.laid
        assert (marked(part["blocked"]) or [None])[0] == view.blocked_pile
        played, discarded = marked(part["last_played"]), marked(part["last_discarded"])
        last = (played or discarded, discarded is not None, marked(part["last_taken"]))
        assert last == (view.last_turn or (None, False, None))
        assert (number["deck_size"], number["turn"]) == (view.deck_size, view.turn)
        assert number["turns_until_close"] == 400 - view.turn
        assert (number["banked"], number["opponent_banked"]) == view.banked
        assert part["rounds_to_follow"].sum() == 2 - view.round

        slots = zip(part["slot_colors"], part["slot_ranks"], strict=True)
        assert tuple((c, VALUES[rank]) for c, rank in slots if c >= 0) == view.hand
        fitting = tuple(
            c for c in view.hand if c.value >= max(view.expeditions[c.color], default=0)
        )
        assert cards_in(part["playable"]) == fitting
        assert part["unseen"].sum() == view.deck_size + 8 - len(view.opponent_known)
        scores = [referee.expedition_score(values) for values in view.expeditions]
        assert part["score"][:, 0].tolist() == [min(max(round(s / 5), -15), 15) for s in scores]


def test_the_layout_names_every_index_once():
    indices = np.concatenate([at.ravel() for at in lc.observation_layout(6).values()])
    assert sorted(indices) == list(range(len(lc.observe(lc.Game(6).view())["observation"])))


def test_a_draw_phase_view_gives_back_the_first_observation_of_its_turn():
    views = list(random_views(1, 6))
    for first, second in zip(views[::2], views[1::2], strict=True):
        assert same(lc.observe(first, whole_turn=True), lc.observe(second, whole_turn=True))
        assert same(lc.observe(first), lc.observe(replace(first, known=())))


def test_hidden_cards_change_no_observation_but_do_change_the_state():
    for seed in range(20):
        game = advanced(seed, 7 * seed)
        twin = lc.Game.from_view(game.view(), seed)
        ours, theirs = (g.batch.observe(g.batch.rows, whole_turn=False) for g in (game, twin))
        assert same(ours, theirs)
        assert not np.array_equal(game.batch.privileged(), twin.batch.privileged())


def test_the_whole_turn_mask_is_every_legal_pair():
    for steps in range(0, 200, 6):
        game, expected = advanced(steps, steps, piles_close_after=80), []
        for card in game.legal_actions():
            after = game.copy()
            after.step(card)
            expected += [card * 6 + draw - 16 for draw in after.legal_actions()]
        assert np.flatnonzero(lc.observe(game.view(), True)["action_mask"]).tolist() == expected


def test_version_0_is_frozen():
    games, digest, rng = (
        lc.VectorGame(64, 0, rounds=3, colors=6),
        hashlib.sha256(),
        np.random.default_rng(0),
    )
    for _ in range(1200):
        digest.update(games.state().tobytes())
        games.step(sample(games.observe()["action_mask"], rng))
    assert digest.hexdigest()[:16] == "c805be89d0de0df5"
