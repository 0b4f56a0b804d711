"""The Gymnasium environment with text in and text out, for training language models."""

import string
from collections.abc import Callable
from typing import Any

from gymnasium.spaces import Text

from .. import checks
from ..agents.mixture import Opponent
from ..errors import IllegalActionError, InputError
from ..game import prompts, replies
from ..game.view import View
from ..game.words import describe
from .one_game import Outcome, Scores
from .single import LostCitiesEnv

_LONGEST_PROMPT = 8192  # characters; those of `lc.prompt` stay well below


class AnyText(Text):
    """A space that holds any text. Its length and its characters apply only to its samples."""

    def __init__(self) -> None:
        super().__init__(_LONGEST_PROMPT, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class LostCitiesTextEnv(LostCitiesEnv):
    """What `gymnasium.make("LostCitiesText-v0")` wraps. A step takes the reply for a whole turn.

    Args:
        opponent: An agent, a spec, or a list of them to mix evenly.
        seat: 0, 1, or None for a new random one in each game.
        on_illegal: A reply that names no legal move may "forfeit", or be replaced at "random".
        prompt: Your own function from a `View` to text, in place of `lc.prompt`.
        options: As for `lc.env`, but for `whole_turn`.
    """

    def __init__(
        self,
        opponent: Opponent = "heuristic",
        seat: int | None = None,
        on_illegal: str = "forfeit",
        prompt: Callable[[View], str] = prompts.prompt,
        **options: Any,
    ) -> None:
        if not options.pop("whole_turn", True):
            raise InputError("a reply is always a whole turn; leave out whole_turn")
        if not callable(prompt):
            raise InputError(f"prompt must be a function, not {type(prompt).__name__}")
        super().__init__(opponent, seat, whole_turn=True, **options)
        self.options.on_illegal = checks.one_of("on_illegal", on_illegal, ("forfeit", "random"))
        self.observation_space: Any = AnyText()
        self.action_space = AnyText()
        self._prompt = prompt
        self._last_reply = {"move": "", "reason": ""}

    def reset(  # type: ignore[override]
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        self._last_reply = {"move": "", "reason": ""}
        _, info = super().reset(seed=seed, options=options)
        return self._prompt(self.game.view(self.seat)), info

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:  # type: ignore[override]
        if not isinstance(action, str):
            raise InputError(f"an action must be the text of a reply, not {type(action).__name__}")
        _, reward, terminated, truncated, info = super().step(action)
        return self._prompt(self.game.view(self.seat)), reward, terminated, truncated, info

    def _apply(self, action: str) -> Outcome:
        view = self.game.view()
        reason = ""
        try:
            turn = replies.move_in(view, action)
        except IllegalActionError as refusal:
            reason = str(refusal)
            if self.on_illegal == "forfeit":
                self._last_reply = {"move": "", "reason": reason}
                return self._forfeit()
            turn = replies.random_move(view, int(self.game.batch.deal_keys[0]))
        self._last_reply = {"move": describe(view, turn, whole_turn=True), "reason": reason}
        return super()._apply(turn)

    def _info(self, scores: Scores, illegal: bool) -> dict[str, Any]:
        was_refused = bool(self._last_reply["reason"])
        return super()._info(scores, was_refused) | self._last_reply
