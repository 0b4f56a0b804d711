"""The policies whose probabilities a replay shows."""

from typing import Any, NamedTuple

from ..agents.specs import Spec
from ..errors import InputError
from ..evaluation.recorded import RecordedPlayer
from ..game.game import Record
from ..game.view import View
from ..game.words import describe
from ..text import shell

_MOVES_SHOWN = 3


class Adviser(NamedTuple):
    """The policy, if there is one, whose probabilities are shown for one seat's moves."""

    policy: Any = None
    notice: str | None = None  # why there is none, or why it may not be the one that played
    title: str | None = None  # what the page calls it, unless it is the seat's own player

    @classmethod
    def of(cls, agent: Any) -> "Adviser":
        return cls(agent if hasattr(agent, "probabilities") else None)

    @classmethod
    def chosen(cls, agent: Any) -> "Adviser":
        """The agent that the user named for its probabilities, which it must have."""
        name = getattr(agent, "name", type(agent).__name__)
        if not hasattr(agent, "probabilities"):
            raise InputError(f"{name} offers no probabilities; name a saved policy")
        return cls(agent, title=f"the policy {name}")

    @classmethod
    def from_record(cls, record: Record, seat: int) -> "Adviser":
        player = RecordedPlayer.of(record, seat)
        try:
            policy = player.policy()
        except InputError as error:
            remedy = f"To see a policy's, name it with {shell.option('policy')}"
            return cls(notice=f"No probabilities are shown for {player.name}: {error}. {remedy}")
        if policy is None or player.digest or Spec.parse(player.name).built_in:
            return cls(policy)
        doubt = f"The record has no digest, so {player.name} may have had other weights then"
        return cls(policy, doubt)

    def weighing(self, view: View, action: int, better: str | None) -> dict[str, Any]:
        """The chances of the likeliest moves, of the one made, and of the review's better one."""
        if self.policy is None:
            return {}
        chances: dict[str, float] = {}
        probabilities = self.policy.probabilities(view)
        played = describe(view, action)
        for legal in view.legal_actions:  # identical wagers share a line
            text = describe(view, legal)
            chances[text] = chances.get(text, 0) + float(probabilities[legal])
        ranked = sorted(chances, key=lambda text: -chances[text])
        shown = [text for text in ranked if text in (*ranked[:_MOVES_SHOWN], played, better)]
        return {
            "adviser": self.title,
            "weighed": [(text, round(chances[text], 4)) for text in shown],
        }
