"""A learner that is held to its contract at each call, with the pools that follow it."""

import reprlib
from collections.abc import Mapping
from typing import Any

from ... import user_code
from ...agents.policy import SavedAgent, Stored, Weights
from ...agents.policy.saved_agent import stored_from_bytes
from ...agents.population import Population
from ...agents.specs import own_code
from ...errors import InputError, RunError, cause_of
from .. import hardware
from ..config import Schedule
from ..learner import Learner, Setup

_METHODS = ("update", "weights", "state", "restore")
_OWN_METRICS = ("turns", "seconds", "progress", "win_rate")


class CheckedLearner:
    def __init__(self, setup: Setup, trust_code: bool) -> None:
        self._trust_code, self._rules = trust_code, setup.config.env.evaluation_rules
        self._spec, options = setup.config.trainer_spec, setup.config.trainer_options
        self._learner: Learner = user_code.resolve(self._spec)(setup, **options)
        if missing := [m for m in _METHODS if not callable(getattr(self._learner, m, None))]:
            raise InputError(
                f"'{self._spec}' should return a learner with the methods {', '.join(_METHODS)}. "
                f"It returned a {type(self._learner).__name__} that lacks {', '.join(missing)}"
            )
        self._population = setup.opponent if isinstance(setup.opponent, Population) else None
        self.update_pools(turns=0)

    def update(self, schedule: Schedule) -> tuple[int, dict[str, float]]:
        result: Any = self._learner.update(schedule)
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise self._wrong("update", "two values, the turns and a dict of metrics", result)
        turns, metrics = result
        count = _number(turns)
        if count is None or count < 0 or not count.is_integer() or isinstance(turns, bool):
            raise self._wrong("update", "the turns first, as a whole number from 0", turns)
        if not isinstance(metrics, Mapping):
            raise self._wrong("update", "the metrics second, as a dict", metrics)
        checked = {}
        for name, value in metrics.items():
            if not isinstance(name, str) or name in _OWN_METRICS:
                expected = f"metrics whose names are text, other than {', '.join(_OWN_METRICS)}"
                raise self._wrong("update", expected, name)
            if (number := _number(value)) is None:
                raise self._wrong("update", f"one number as the metric '{name}'", value)
            checked[name] = number
        return int(count), checked

    def weights(self) -> Stored:
        if not isinstance(weights := self._learner.weights(), Weights | SavedAgent):
            expected = "SavedAgent('module:load', tensors, options), or the Weights of our network"
            raise self._wrong("weights", expected, weights)
        return weights._trained_under(self._rules)

    def update_pools(self, turns: int) -> None:
        """Tell `self` and `past` what the learner is after this many turns, on all workers."""
        if self._population:
            self._population.follow(turns, self.weights())

    def state(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The learner's state, and that of its pools."""
        if not isinstance(state := self._learner.state(), dict):
            raise self._wrong("state", "a dict of tensors and plain values", state)
        return hardware.on_cpu(state), self._population.state() if self._population else {}

    def restore(self, state: dict[str, Any], pools: dict[str, Any]) -> None:
        self._learner.restore(state)
        if self._population and pools:
            self._population.restore(pools)

    def resume(self, checkpoint: dict[str, Any], rank: int) -> None:
        """Restore from a folder's checkpoint, which may be a stranger's, or older than the code."""
        try:
            pools = checkpoint["pools"][rank]
            self.restore(checkpoint["workers"][rank], pools)
            files = [
                checkpoint["policy"],
                *(f for p in pools.values() for f in p["selves"].values()),
            ]
        except (RuntimeError, LookupError, ValueError, TypeError) as error:
            raise RunError(
                f"the checkpoint does not fit '{self._spec}' and its network as they are now. If "
                f"their code has changed since the run began, change it back. {cause_of(error)}"
            ) from None
        named = {own_code(stored_from_bytes(file)) for file in files}
        if (foreign := named - {None, own_code(self.weights())}) and not self._trust_code:
            raise RunError(
                f"the checkpoint holds a policy with its own {foreign.pop()}, which the learner "
                "does not name. If you trust that code, pass --trust-code"
            )

    def _wrong(self, method: str, expected: str, came: object) -> InputError:
        return InputError(
            f"{method}() of '{self._spec}' should return {expected}. "
            f"It returned {type(came).__name__}: {reprlib.repr(came)}"
        )


def _number(value: Any) -> float | None:
    """The value as a float, or None.

    An array or a tensor of one element counts, and text does not.
    """
    try:
        return None if isinstance(value, str | bytes) else float(value)
    except (TypeError, ValueError, RuntimeError):
        return None
