"""A game record on the command line, with the flags for rules that must agree with it."""

from dataclasses import asdict
from pathlib import Path

from ..errors import InputError
from ..game.game import Record
from ..game.rules import BASIC_KEYS, Rules, stated


def rules_of_flags(text: str | None, **flags: int | None) -> dict[str, int]:
    """The rules that the flags set. `--rules` implies the standard value of what it leaves out."""
    implied = {}
    if text:
        implied = {key: value for key, value in asdict(Rules()).items() if key not in BASIC_KEYS}
    return implied | stated(text, **flags)


def load_record(path: str | Path, rules: dict[str, int]) -> Record:
    record = Record.load(path)
    for name, own in asdict(record.rules).items():
        if rules.get(name, own) != own:
            what = flag(name) if name in BASIC_KEYS else f"the rule {name}"
            raise InputError(
                f"{what} is {rules[name]}, but {path} was played with {own}; leave it out"
            )
    return record


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
