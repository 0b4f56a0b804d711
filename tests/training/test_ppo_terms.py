"""The targets and the losses, against numbers worked by hand."""

from math import log

import pytest
import torch
from torch import tensor

from lostcities_env._core.choosing import ILLEGAL
from lostcities_env.training import train
from lostcities_env.training.ppo import losses
from lostcities_env.training.ppo.targets import Signal, compute_targets, lambda_returns, normalized

from helpers import TINY


def signal(rewards, values, discounts=None, luck=None):
    fields = rewards, luck or [0] * len(rewards), discounts or [1] * len(rewards), values
    return Signal(*(tensor(field).float().reshape(len(field), 1, -1) for field in fields))


def test_returns_follow_each_seat_even_when_one_moves_twice():
    def returns(gae_lambda, discounts=None):
        turns = signal([1, 2, 4, 8], [10, 20, 30, 40, 50], discounts)
        players = tensor([0, 1, 1, 0, 1])[:, None]
        return lambda_returns(turns, players, gae_lambda).ravel().tolist()

    assert returns(0) == [1 - 2 - 4 + 40, 2 + 30, 4 - 8 + 50, 8 - 50]
    assert returns(1) == [1 - 2 - 4 + 8 - 50, 2 + 4 - 8 + 50, 4 - 8 + 50, 8 - 50]
    assert returns(1, discounts=[1, 0, 1, 1])[:2] == [1 - 2, 2]


@pytest.mark.parametrize(("for_win", "advantage"), [(False, -3 + -7), (True, 1 - 0.25 - 0.5)])
def test_targets_of_one_turn(for_win, advantage):
    margin = signal([[3, 0]], [[1, 2], [4, 5]], luck=[[1, 0]])
    win = signal([1], [0.5, 0.9], discounts=[0], luck=[0.25])
    targets = compute_targets(margin, win, tensor([[0], [1]]), 0.8, for_win)
    assert targets.margin_returns.ravel().tolist() == [3 - 1 - 4, -5]
    assert targets.luck_targets.ravel().tolist() == [3 - 4 - 1, -5 - 2]
    assert (targets.win_returns.item(), targets.advantages.item()) == (0.75, advantage)


def test_advantages_are_normalised():
    assert normalized(tensor([1.0, 5.0])).tolist() == pytest.approx([-1, 1])


def test_the_surrogate_clips_only_what_would_gain():
    loss = losses.clipped_surrogate(tensor([2, 2, 1.1]).log(), tensor([1, -1, 1]), clip=0.2)
    assert loss.total == pytest.approx(-(1.2 - 2 + 1.1) / 3)
    assert loss.metrics["clip_fraction"] == pytest.approx(2 / 3)
    assert loss.metrics["kl"] == pytest.approx((2 * (1 - log(2)) + 0.1 - log(1.1)) / 3)


def test_entropy_and_the_barrier_leave_out_illegal_moves():
    log_probabilities = tensor([[log(0.25), log(0.75), ILLEGAL], [0, ILLEGAL, ILLEGAL]])
    assert losses.entropy(log_probabilities) == pytest.approx(0.562335 / 2)
    assert losses.log_barrier(log_probabilities) == pytest.approx(log(3 / 16) / 2)


def test_the_critics_error_is_mostly_on_the_total():
    error = losses.color_error(tensor([[3.0, -1]]), torch.zeros(1, 2))
    assert error == pytest.approx(0.8 * 2**2 + 0.2 * (9 + 1))


def test_a_belief_of_zero_guesses_by_chance():
    unseen, in_deck = tensor([[[3, 1]]]), tensor([[[2, 1]]])
    loss = losses.belief_cross_entropy(torch.zeros(1, 1, 2), unseen, in_deck)
    assert loss == pytest.approx(-log(1 / 4) - 3 * log(3 / 4))


def test_a_term_is_added_with_its_weight_and_logged_without():
    loss = losses.Loss(tensor(1.0), {}).plus("pull", tensor(4.0), weight=0.5)
    assert (loss.total, loss.metrics) == (3, {"pull": 4})


def test_the_reverse_kl_is_exact_on_turns_in_the_old_policys_proportions():
    old = tensor([0.25, 0.75, 0.75, 0.75])  # one turn of the first move, and three of the second
    new = tensor([0.6, 0.4, 0.4, 0.4])
    exact = 0.6 * log(0.6 / 0.25) + 0.4 * log(0.4 / 0.75)
    assert float(losses.reverse_kl((new / old).log())) == pytest.approx(exact)


def test_mmd_holds_the_policy_near_the_one_that_played(tmp_path):
    def moved(weight):
        config = TINY | {"trainer": "mmd", "ppo.epochs": 4, "ppo.kl_weight": weight}
        rows = train(config, tmp_path / str(weight), {"budget.turns": 1024}).metrics
        return sum(row["reverse_kl"] for row in rows)

    assert moved(100) < moved(0) / 4
