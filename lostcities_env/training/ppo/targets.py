"""Returns and advantages, for two seats that share one stream of turns."""

from typing import NamedTuple

import torch
from torch import Tensor


class Signal(NamedTuple):
    """One kind of reward through a rollout, for the mover: [steps, games, parts]."""

    rewards: Tensor
    luck: Tensor  # the control variate for each turn's draw
    discounts: Tensor  # 0 where the sum of rewards ends with this turn, else 1
    values: Tensor  # with one more step


class Targets(NamedTuple):
    advantages: Tensor  # [steps, games]
    margin_returns: Tensor  # [steps, games, colors]
    win_returns: Tensor  # [steps, games]
    luck_targets: Tensor  # [steps, games, colors]: how far each colour's value moved in the turn


def compute_targets(
    margin: Signal, win: Signal, players: Tensor, gae_lambda: float, for_win: bool
) -> Targets:
    """Compute each turn's returns G, and its advantage A = G - V, summed over the parts.

    A is that of the win if `for_win`, and else that of the margin. The luck's target is the
    one-step error before the luck is taken out: r + V[next] - V.
    """
    margin_returns, win_returns, one_step_returns = _in_one_pass(
        [margin, win, margin], [gae_lambda, gae_lambda, 0], players
    )
    gains = win_returns - win.values[:-1] if for_win else margin_returns - margin.values[:-1]
    return Targets(
        advantages=sum(gains.unbind(-1), start=torch.zeros_like(gains[..., 0])),
        margin_returns=margin_returns,
        win_returns=win_returns[..., 0],
        luck_targets=one_step_returns - margin.values[:-1] + margin.luck,
    )


def _in_one_pass(signals: list[Signal], lambdas: list[float], players: Tensor) -> list[Tensor]:
    """The returns of several signals, side by side, since a pass costs mostly by its steps."""
    joined = Signal(
        rewards=torch.cat([signal.rewards for signal in signals], dim=2),
        luck=torch.cat([signal.luck for signal in signals], dim=2),
        discounts=torch.cat([one.discounts.expand_as(one.rewards) for one in signals], dim=2),
        values=torch.cat([signal.values for signal in signals], dim=2),
    )
    lambda_by_part = [
        torch.full_like(signal.values[0], gae_lambda)
        for signal, gae_lambda in zip(signals, lambdas, strict=True)
    ]
    returns = lambda_returns(joined, players, torch.cat(lambda_by_part, dim=1))
    widths = [signal.values.shape[2] for signal in signals]
    return [part.contiguous() for part in returns.split(widths, dim=2)]


def lambda_returns(signal: Signal, players: Tensor, gae_lambda: float | Tensor) -> Tensor:
    """Each mover's lambda-return, [steps, games, parts]. `players` is [steps + 1, games].

    A return bootstraps from the same seat's later turns, and the turns need not alternate. With r
    the reward less the luck, V the value, and u the seat's next turn after t:

        G[t] = r[t] - (r[t+1] + ... + r[u-1]) + (1 - lambda) * V[u] + lambda * G[u]

    A discount of 0 ends the sum with its turn. Past the last step, G and V are the last value,
    negated if it is the other seat's.
    """
    rewards = signal.rewards - signal.luck
    values = signal.values
    # Torch is far faster on operands of one shape, and `lerp` by 0 or 1 is a faster `where`.
    seat_changes = players[:-1] != players[1:]
    passes = seat_changes[..., None].to(rewards).expand_as(rewards).contiguous()
    discounts = signal.discounts.to(rewards).expand_as(rewards).contiguous()
    returns = []
    mover = values[-1]
    waiting = -values[-1]
    steps = list(zip(rewards, values[:-1], discounts, passes, strict=True))
    for reward, value, discount, passed in reversed(steps):
        # Where the turn passed to the other seat, the two swap places.
        next_mover = mover
        mover = next_mover.lerp(waiting, passed)
        waiting = waiting.lerp(next_mover, passed)
        returns.append(reward.addcmul(discount, mover))
        mover = value.lerp(returns[-1], gae_lambda)
        waiting = discount * waiting - reward
    return torch.stack(returns[::-1])


def normalized(advantages: Tensor) -> Tensor:
    if not len(advantages):
        return advantages
    centred = advantages - advantages.mean()
    return centred / (centred.std(correction=0) + 1e-8)
