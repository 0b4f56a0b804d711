"""Every error that the package raises on purpose. The command line prints them in one line."""

from collections.abc import Iterator
from contextlib import contextmanager


class LostCitiesError(Exception):
    """The base of our errors."""

    player: str | None = None  # the name of the agent whose move raised it, in an evaluation


class InputError(LostCitiesError, ValueError):
    """An option, deck, view, agent or file that cannot be used."""


class IllegalActionError(InputError):
    """An action that the rules do not allow now. The game is unchanged."""


class ActionTypeError(IllegalActionError, TypeError):
    """An action that is no integer."""


class ConfigError(InputError):
    """A training config that cannot be read, or that holds a wrong value."""


class PolicyFileError(InputError):
    """A file that is not a whole policy of a known version."""


class RecordError(InputError):
    """A game record that does not replay."""


class RunError(InputError):
    """A run folder that cannot be used as asked."""


class AgentError(LostCitiesError, RuntimeError):
    """An agent raised, or broke the rules, in the middle of a game."""


class IllegalAgentActionError(AgentError, IllegalActionError):
    """An agent chose an illegal action."""


class TrainingError(LostCitiesError, RuntimeError):
    """A run stopped early. Its last checkpoint is whole."""


class MissingExtraError(LostCitiesError, ImportError):
    """A feature needs packages that the plain install leaves out."""


def cause_of(error: BaseException) -> str:
    """An error on one line. Ours explain themselves, and others are named by their type."""
    kind = "" if isinstance(error, LostCitiesError) else f"{type(error).__name__}: "
    return kind + " ".join(str(error).split())


@contextmanager
def config_key(key: str) -> Iterator[None]:
    """Report bad input as a fault of this key of a config. The user's own traceback is kept."""
    try:
        yield
    except InputError as error:
        raise ConfigError(f"{key}: {error}") from error.__cause__


@contextmanager
def blaming(player: str) -> Iterator[None]:
    """Note on any of our errors that this player's move raised it."""
    try:
        yield
    except LostCitiesError as error:
        error.player = player
        raise


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into an error that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra ({error}). "
            f"Install lostcities-env[{extra}]; in a checkout: pip install '.[{extra}]'"
        ) from error
