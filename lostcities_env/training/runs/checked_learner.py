"""A learner that is held to its contract at each call, with the pools that follow it."""

import copy
import reprlib
from collections.abc import Mapping
from typing import Any

from ...agents.loading import learners_agent, require_trust
from ...agents.policy import SavedAgent, Stored, Weights
from ...agents.policy.file import parse_policy
from ...errors import InputError, RunError, TrainingError, cause_of
from ...game import seeds
from ..learner import Learner, Schedule, Setup
from ..metrics import RUN_METRICS
from ..opponents import Population
from ..tensors import on_cpu
from ..trainers import learner_class

_METHODS = ("update", "weights", "state", "restore")


class CheckedLearner:
    def __init__(self, setup: Setup, seed: int = 0) -> None:
        self._env = setup.config.env
        self._opponent = setup.opponent
        self._spec = setup.config.trainer
        options = copy.deepcopy(setup.config.trainer_options)
        self._seed_opponent(seed)
        self._learner: Learner = learner_class(setup.config)(setup, **options)
        missing = [name for name in _METHODS if not callable(getattr(self._learner, name, None))]
        if missing:
            raise InputError(
                f"'{self._spec}' should return a learner with the methods {', '.join(_METHODS)}. "
                f"It returned a {type(self._learner).__name__} that lacks {', '.join(missing)}"
            )
        self._population = setup.opponent if isinstance(setup.opponent, Population) else None
        self.update_pools(turns=0)

    @property
    def gradient_path(self) -> str | None:
        """How the learner computes its gradients, if it says."""
        path = getattr(self._learner, "gradient_path", None)
        return path if isinstance(path, str) else None

    @property
    def takes_weights(self) -> bool:
        """Whether the learner says that it uses `setup.weights`."""
        return bool(getattr(self._learner, "takes_weights", False))

    def update(self, schedule: Schedule, seed: int) -> tuple[int, dict[str, float]]:
        self._seed_opponent(seed)
        try:
            result: Any = self._learner.update(schedule)
        except SystemExit as stop:  # or an unfinished run would look like a success
            raise TrainingError(f"update() of '{self._spec}' called exit({stop.code})") from stop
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
            if not isinstance(name, str) or name.partition("/")[0] in RUN_METRICS:
                expected = f"metrics whose names are text, other than {', '.join(RUN_METRICS)}"
                raise self._wrong("update", expected, name)
            number = _number(value)
            if number is None:
                raise self._wrong("update", f"one number as the metric '{name}'", value)
            checked[name] = number
        return int(count), checked

    def weights(self) -> Stored:
        weights = self._learner.weights()
        if not isinstance(weights, Weights | SavedAgent):
            expected = "SavedAgent('module:load', tensors, options), or the Weights of our network"
            raise self._wrong("weights", expected, weights)
        # The learner may go on changing its arrays, while pools and the average keep these.
        tensors = {name: tensor.copy() for name, tensor in weights.tensors.items()}
        return self._env.with_rules(weights._replace(tensors=tensors))

    def update_pools(self, turns: int) -> None:
        """Tell `self` and `past` what the learner is after this many turns, on all workers."""
        if self._population:
            self._population.follow(turns, self.weights())

    def state(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The learner's state, and that of its pools."""
        state = self._learner.state()
        if not isinstance(state, dict):
            raise self._wrong("state", "a dict of tensors and plain values", state)
        pools = self._population.state() if self._population else {}
        return on_cpu(state), pools

    def restore(self, state: dict[str, Any], pools: dict[str, Any]) -> None:
        self._learner.restore(state)
        if self._population and pools:
            self._population.restore(pools)

    def resume(self, checkpoint: dict[str, Any], rank: int, trust_code: bool) -> None:
        """Restore from a folder's checkpoint, which may be a stranger's, or older than the code."""
        try:
            pools = checkpoint["pools"][rank]
            self.restore(checkpoint["workers"][rank], pools)
            selves = [file for pool in pools.values() for file in pool["selves"].values()]
        except (RuntimeError, LookupError, ValueError, TypeError) as error:
            raise RunError(
                f"the checkpoint does not fit '{self._spec}' and its network as they are now. If "
                f"their code has changed since the run began, change it back. {cause_of(error)}"
            ) from None
        own_code = self.weights().code
        newest = parse_policy(checkpoint["policy"])
        for policy in (newest, *map(parse_policy, selves)):
            is_trusted = trust_code or policy.code == own_code
            require_trust(policy, "a policy in the checkpoint", is_trusted)
        learners_agent(newest, "policy")  # refuses changed code

    def _seed_opponent(self, seed: int) -> None:
        """The learner holds this very object, so its random streams are replaced in place."""
        if self._opponent:
            self._opponent.reseed(seeds.derive(seed, "opponent"))

    def _wrong(self, method: str, expected: str, came: object) -> InputError:
        return InputError(
            f"{method}() of '{self._spec}' should return {expected}. "
            f"It returned {type(came).__name__}: {reprlib.repr(came)}"
        )


def _number(value: Any) -> float | None:
    """The value as a float, or None. An array or a tensor of one element counts."""
    try:
        return None if isinstance(value, str | bytes) else float(value)
    except (TypeError, ValueError, RuntimeError):
        return None
