import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env.evaluation import paired, statistics
from lostcities_env.evaluation.luck import luck_of


def width(interval):
    return interval[1] - interval[0]


def test_it_takes_most_of_the_variance_out_and_changes_no_plain_field():
    plain, result = (lc.evaluate("champion", deals=1000, adjust_luck=on) for on in (False, True))
    assert plain.to_dict().items() < result.to_dict().items()
    assert (width(plain.margin_ci) / width(result.adjusted_margin_ci)) ** 2 > 4.5
    assert (width(plain.win_rate_ci) / width(result.adjusted_win_rate_ci)) ** 2 > 2.4


@pytest.mark.parametrize(
    ("a", "b", "rules"),
    [
        ("heuristic", "greedy", {"colors": 6}),
        ("greedy", "heuristic", {"rounds": 3}),
        ("random", "greedy", {"piles_close_after": 0}),
    ],
)
def test_its_intervals_cover_the_plain_results_truth(a, b, rules, monkeypatch):
    """One long evaluation is cut into 80 short ones."""
    truth, lucks = lc.evaluate(a, b, 30_000, seed=1, **rules), []
    monkeypatch.setattr(paired, "_adjusted", lambda plain, luck, *_: lucks.append(luck) or plain)
    margins = lc.evaluate(a, b, 80 * 12, adjust_luck=True, **rules).margins
    (luck,) = lucks
    leads = (margins.mean(axis=1) - luck.points).reshape(80, -1)
    points = (statistics.pair_points(margins) - luck.wins).reshape(80, -1)
    for value, intervals in (
        (truth.margin, [statistics.mean_interval(part, -np.inf, np.inf) for part in leads]),
        (truth.win_rate, [statistics.win_rate_interval(part) for part in points]),
    ):
        assert np.mean([low <= value <= high for low, high in intervals]) >= 0.88
    assert abs(luck.points.mean()) < 3 * luck.points.std() / len(margins) ** 0.5


def test_the_luck_of_a_draw_is_zero_over_the_cards_that_could_have_come():
    (deck,), lucks = lc.Game(seed=0).record().decks, []
    for top in range(16, 60):
        game = lc.Game(decks=[[*deck[:16], deck[top], *deck[16:top], *deck[top + 1 :]]])
        game.step(8)
        game.step(16)
        lucks.append(np.ravel(luck_of(game.batch, lc.load_agent("champion"))))
    assert np.mean(lucks, axis=0) == pytest.approx([0, 0], abs=1e-4)
    assert np.std(lucks, axis=0)[0] > 1
