"""The policy of a learner with an agent of its own: tensors, and the code that loads them."""

import ast
import copy
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ... import user_code
from ..._core.layout import OBSERVATION_VERSION
from ..._core.state import Array
from ...errors import InputError, needs_extra
from ...game.rules import STANDARD, Rules
from ...text import literals
from . import fingerprint
from .fingerprint import Fingerprint
from .stored import SAVED_AGENT_VERSION, Header, Stored


@dataclass(frozen=True, eq=False)
class SavedAgent(Stored):
    """What a learner's `weights()` returns for an agent of its own. It copies the tensors.

    Args:
        loader: A `module:callable`. It is called as `loader(tensors, **options)`, with CPU torch
            tensors by name, and returns any agent.
        tensors: Torch tensors or NumPy arrays by name, such as a `state_dict()`.
        options: Numbers, text, booleans and None, or tuples, lists and dicts of them.
        observation_version: That of the observations which the agent reads.
        rules: Those that it was trained on. A run fills in its own.
        other_rules: The others, if it was trained on several.
    """

    loader: str
    tensors: dict[str, Any] = field(repr=False)
    options: dict[str, Any] = field(default_factory=dict)
    observation_version: int = OBSERVATION_VERSION
    rules: Rules = STANDARD
    other_rules: tuple[Rules, ...] = ()
    _fingerprint: Fingerprint | None = field(default=None, repr=False)
    _bfloat16: tuple[str, ...] = field(default=(), repr=False)  # these are stored as float32

    def __post_init__(self) -> None:
        if not (isinstance(self.loader, str) and user_code.SPEC.fullmatch(self.loader)):
            raise InputError(
                f"a SavedAgent's loader should be text, as 'module:callable', not {self.loader!r}"
            )
        for what, given in (("tensors", self.tensors), ("options", self.options)):
            if not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
                came = type(given).__name__
                raise InputError(
                    f"a SavedAgent's {what} should be a mapping from names, not {came}"
                )
        options = _plain_option(dict(self.options))
        _options_of(_as_stored(options))  # refuses options that a file would not give back
        narrow = [name for name, tensor in self.tensors.items() if _is_bfloat16(tensor)]
        converted = {
            "tensors": {name: _as_array(name, tensor) for name, tensor in self.tensors.items()},
            "options": options,
            "rules": Rules.of(self.rules),
            "other_rules": tuple(Rules.of(rules) for rules in self.other_rules),
            "_bfloat16": tuple(narrow) or self._bfloat16,
        }
        for name, value in converted.items():
            object.__setattr__(self, name, value)  # the class is frozen

    @property
    def code(self) -> str:
        return self.loader

    def loaded(self) -> Any:
        """What the loader returns. The caller must trust its code."""
        self.require_present_observations()
        with needs_extra("train", "a policy with its own loader"):
            import torch

        tensors = {name: torch.from_numpy(array.copy()) for name, array in self.tensors.items()}
        for name in tensors.keys() & self._bfloat16:
            tensors[name] = tensors[name].bfloat16()
        with torch.random.fork_rng(devices=[]):  # building a module draws its first weights
            return user_code.call(self.loader, tensors, **copy.deepcopy(self.options))

    def _about(self) -> dict[str, Any]:
        about = {
            "version": SAVED_AGENT_VERSION,
            "loader": self.loader,
            "options": _as_stored(self.options),
        }
        if self._bfloat16:
            about["bfloat16"] = list(self._bfloat16)
        return about

    def _take_fingerprint(self) -> tuple[list[Any], list[int]]:
        agent = self.loaded()

        def if_repeatable(actions_of: Callable[[Any, Rules], list[int]]) -> list[int]:
            actions = actions_of(agent, self.rules)
            return actions if actions == actions_of(agent, self.rules) else []

        return if_repeatable(fingerprint.cards_of), if_repeatable(fingerprint.draws_of)

    def _gives(self, known: Fingerprint, loaded: Any) -> bool:
        parts = ((known.outputs, fingerprint.cards_of), (known.draws, fingerprint.draws_of))
        for stored, actions_of in parts:
            if stored and fingerprint.moves_differ(stored, actions_of(loaded, self.rules)):
                return False
        return True


class AgentHeader(Header):
    loader: str
    options: dict[str, Any] | str = {}
    bfloat16: list[str] = []


def from_header(about: AgentHeader, tensors: dict[str, Array]) -> SavedAgent:
    options = _options_of(about.options)
    return SavedAgent(about.loader, tensors, options, _bfloat16=tuple(about.bfloat16))


def _as_stored(options: dict[str, Any]) -> dict[str, Any] | str:
    """The options, or their Python literal where JSON would change a tuple or a key."""
    through_json = json.loads(json.dumps(options, skipkeys=True))
    fits_json = repr(through_json) == repr(options)
    return options if fits_json else repr(options)


def _options_of(stored: dict[str, Any] | str) -> Any:
    try:
        return ast.literal_eval(stored) if isinstance(stored, str) else stored
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise InputError("a SavedAgent's options should be plain, finite values") from None


def _plain_option(value: Any) -> Any:
    """A copy in Python's own types, which a file gives back as they are."""
    if type(value) is dict:
        return {_plain_option(key): _plain_option(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_plain_option, value))
    value = literals.plain_data(value) if isinstance(value, np.generic) else value
    if value is None or type(value) in (bool, int, float, str):
        return value
    raise InputError(
        "a SavedAgent's options should be numbers, text, booleans and None, or tuples, lists and "
        f"dicts of them; a {type(value).__name__} would not come back as one"
    )


def _is_bfloat16(tensor: Any) -> bool:
    return str(getattr(tensor, "dtype", None)) == "torch.bfloat16"


def _as_array(name: str, tensor: Any) -> Array:
    if hasattr(tensor, "detach"):
        if _is_bfloat16(tensor):
            tensor = tensor.float()  # NumPy has no bfloat16, and float32 holds each of its values
        tensor = tensor.cpu().numpy(force=True)
    if not (isinstance(tensor, np.ndarray | np.generic) and tensor.dtype.kind in "biuf"):
        came = getattr(tensor, "dtype", type(tensor).__name__)
        raise InputError(f"a SavedAgent's '{name}' should be a tensor of real numbers, not {came}")
    return np.array(tensor, order="C")
