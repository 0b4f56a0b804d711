"""The policies whose probabilities a replay shows."""

from typing import Any, NamedTuple

from ..agents.loading import AgentLike, load_agent
from ..agents.policy import Policy, Weights
from ..agents.specs import find
from ..errors import InputError
from ..evaluation.paired import PERSON
from ..game.game import Record
from ..game.view import View
from ..game.words import describe
from ..text import shell

_MOVES_SHOWN = 3


class Adviser(NamedTuple):
    """The policy, if there is one, whose probabilities are shown for one seat's moves."""

    policy: Any = None
    notice: str | None = None  # why there is none, or why it may not be the one that played

    @classmethod
    def of(cls, agent: Any) -> "Adviser":
        return cls(agent if hasattr(agent, "probabilities") else None)

    @classmethod
    def from_spec(cls, spec: AgentLike, trust_code: bool = False) -> "Adviser":
        if (adviser := cls.of(load_agent(spec, trust_code=trust_code))).policy is None:
            raise InputError(f"{spec} offers no probabilities; name a saved policy")
        return adviser

    @classmethod
    def from_record(cls, record: Record, seat: int) -> "Adviser":
        name = record.agents[seat] if record.agents else PERSON
        digest = record.digests[seat] if record.digests else None
        if digest == "" or name == PERSON:
            return cls()
        remedy = f"To see a policy's, name it with {shell.option('policy')}"
        missing = f"No probabilities are shown for {name}"
        try:
            spec = find(name)
        except InputError as error:
            return cls(notice=f"{missing}: {error}. {remedy}")
        if spec.search is not None or (spec.built_in and not spec.policy):
            return cls()
        if not isinstance(spec.policy, Weights) or spec.policy.code:
            cause = "it is not a policy file in this folder, or it has code of its own"
            return cls(notice=f"{missing}: {cause}. {remedy}")
        if digest and digest != spec.digest:
            return cls(notice=f"{missing}: its weights have changed since this game. {remedy}")
        policy = Policy(spec.policy, spec.name)
        if digest or spec.built_in:
            return cls(policy)
        return cls(policy, f"The record has no digest, so {name} may have had other weights then")

    def weighing(self, view: View, action: int, better: str | None) -> dict[str, Any]:
        """The chances of the likeliest moves, of the one made, and of the review's better one."""
        if self.policy is None:
            return {}
        chances: dict[str, float] = {}
        probabilities, played = self.policy.probabilities(view), describe(view, action)
        for legal in view.legal_actions:  # identical wagers share a line
            text = describe(view, legal)
            chances[text] = chances.get(text, 0) + float(probabilities[legal])
        ranked = sorted(chances, key=lambda text: -chances[text])
        shown = [text for text in ranked if text in (*ranked[:_MOVES_SHOWN], played, better)]
        return {
            "adviser": getattr(self.policy, "name", "the policy"),
            "weighed": [(text, round(chances[text], 4)) for text in shown],
        }
