"""The policies that a run keeps along its whole length, for `ladder --history`."""

from ...agents.policy import Stored
from .run import POLICIES_NAME, Run


def keep_policy(run: Run, turns: int, policy: Stored, limit: int, at_checkpoint: bool) -> None:
    """Keep the first policy of each stretch of turns, and the newest checkpoint's.

    A run may not know how long it will be, so the stretches double whenever there are too many.
    """
    if not limit:
        return
    stretch, kept = 1 << (turns // limit).bit_length(), run.policies
    firsts: dict[int, int] = {}
    for one in (*kept, turns):
        if one >= stretch:
            firsts.setdefault(one // stretch, one)
    wanted = {*firsts.values(), *([turns] if at_checkpoint else [])}
    if turns in wanted:
        (folder := run.path / POLICIES_NAME).mkdir(exist_ok=True)
        policy.save(folder / f"{turns}.safetensors")
        for spare in kept.keys() - wanted:
            kept[spare].unlink()


def drop_policies_after(run: Run, turns: int) -> None:
    """Delete the policies kept after a checkpoint, since a resumed run trains those turns again."""
    for later, path in run.policies.items():
        if later > turns:
            path.unlink()
