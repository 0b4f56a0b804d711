"""The files that commands write."""

import os
from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from ..files import is_stream, write_atomically
from ..game.game import Record
from ..training.runs.run import Run

_DATA_SUFFIXES = (".safetensors", ".ckpt", ".json", ".jsonl", ".yaml", ".yml", ".zip", ".py")


def require_suffix(out: Path, *suffixes: str) -> None:
    """Refuse a name that promises another kind of file than will be written."""
    if out.suffix[1:].isalpha() and out.suffix.lower() not in suffixes and not is_stream(out):
        raise InputError(
            f"{out} would not hold what its name says; end it in {' or '.join(suffixes)}"
        )


def check_output(out: Path, *others: Path | str) -> None:
    """Refuse an output path that would replace a policy, a record or a run's file."""
    if is_stream(out):
        return
    target = Path(os.path.realpath(out))
    if target.is_dir() or any(target == Path(os.path.realpath(other)) for other in others):
        raise InputError(f"{out} is a folder, or another file of this command; name a new file")
    if (target.exists() and target.suffix in _DATA_SUFFIXES) or belongs_to_a_run(target):
        raise InputError(f"{out} would replace a run's file, a policy or a record; name a new file")


def belongs_to_a_run(path: Path) -> bool:
    return any(Run(folder).owns(path) for folder in path.parents[:2])


def write_output(out: Path, content: str | bytes, announce: bool = True) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, content.encode(errors="replace") if isinstance(content, str) else content)
    if announce and not is_stream(out):
        print(out)


def new_records_folder(folder: Path) -> Callable[[int, int, Record], Path]:
    """Check that a folder holds no records, and return `save(deal, seat, record)` for it."""
    if any(folder.glob("deal-*.json")):
        raise InputError(f"{folder} already holds records; choose another folder")

    def save(deal: int, seat: int, record: Record) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"deal-{deal:05}-seat-{seat}.json"
        record.save(path)
        return path

    return save
