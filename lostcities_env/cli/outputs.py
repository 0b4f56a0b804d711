"""The files that commands write."""

import os
from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from ..evaluation.recorded import record_as_new_file
from ..files import is_stream, write_atomically, write_new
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
    """Refuse a path that cannot be written, or would replace a policy, a record or a run's file."""
    if is_stream(out):
        return
    target = Path(os.path.realpath(out))
    if target.is_dir() or any(target == Path(os.path.realpath(other)) for other in others):
        raise InputError(f"{out} is a folder, or another file of this command; name a new file")
    if (target.exists() and target.suffix in _DATA_SUFFIXES) or belongs_to_a_run(target):
        raise InputError(f"{out} would replace a run's file, a policy or a record; name a new file")
    _require_writable(target.parent, out)


def _require_writable(folder: Path, output: Path) -> None:
    """Refuse, before any work, a folder that could be neither written in nor made."""
    nearest = next(one for one in (folder, *folder.parents) if os.path.lexists(one))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"cannot write {output}: {nearest} is not a folder, or is not writable")


def belongs_to_a_run(path: Path) -> bool:
    return any(Run(folder).owns(path) for folder in path.parents[:2])


def write_output(
    out: Path, content: str | bytes, announce: bool = True, replace: bool = True
) -> None:
    """Write a command's file. Without `replace`, it gets the next free name if `out` is taken."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    out.parent.mkdir(parents=True, exist_ok=True)
    if replace:
        write_atomically(out, data)
    else:
        out = write_new(out, lambda file: file.write(data))
    if announce and not is_stream(out):
        print(out)


def new_records_folder(folder: Path) -> Callable[[int, int, Record], Path]:
    """Check that a folder holds no records, and return `save(deal, seat, record)` for it."""
    if any(folder.glob("deal-*.json")):
        raise InputError(f"{folder} already holds records; choose another folder")
    _require_writable(folder.absolute(), folder)

    def save(deal: int, seat: int, record: Record) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        return record_as_new_file(record, folder / f"deal-{deal:05}-seat-{seat}.json")

    return save
