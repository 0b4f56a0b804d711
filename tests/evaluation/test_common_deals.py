"""The coverage of intervals for seeds that have all played the same deals, by simulation."""

import numpy as np
import pytest

from lostcities_env.evaluation import statistics


def points_of_a_method(rng, deals, seeds, spread, own_share):
    """[seeds, deals], with a true mean of one half. Its seeds share all but some of their luck."""
    shared = rng.normal(size=(len(deals), 2))
    own = rng.normal(size=(seeds, len(deals), 2))
    strengths = spread * rng.normal(size=(seeds, 1, 1))
    leads = deals + np.sqrt(1 - own_share) * shared + np.sqrt(own_share) * own + strengths
    return (leads > 0).mean(axis=2)


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize(
    ("spread", "own_share"),
    [(0, 0), (0, 0.02), (0.05, 0.3), (0.15, 1)],
    ids=["identical seeds", "seeds that nearly agree", "fine-tuned seeds", "independent seeds"],
)
def test_the_intervals_cover_the_truth(seeds, spread, own_share):
    rng = np.random.default_rng(0)
    differences, win_rates = [], []
    for _ in range(1000):
        deals = 0.7 * rng.normal(size=(200, 2))
        first, second = (points_of_a_method(rng, deals, seeds, spread, own_share) for _ in "ab")
        low, high = statistics.differences([first], second)[0].interval
        differences.append(low <= 0 <= high)
        low, high = statistics.win_rate_interval_of_seeds(first)
        win_rates.append(low <= 0.5 <= high)
    assert 0.925 < np.mean(differences) < 0.985
    assert np.mean(win_rates) > 0.925
