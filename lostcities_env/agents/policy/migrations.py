"""The door for the policies that earlier releases stored. Behind it, all have today's form."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

from ...errors import InputError, cause_of
from ...game.rules import STANDARD_COLOR_COUNTS, Rules
from ...text import yaml_file


class OncePickledAsTuple:
    """Lets `Weights` be unpickled from an environment of 0.3.0, where they were a named tuple."""

    def __new__(cls, *fields: Any, **_keywords: Any) -> Self:
        weights = super().__new__(cls)
        for name, value in zip(("shape", "tensors", "heads"), fields, strict=False):
            setattr(weights, name, value)
        return weights


def first_release(run: Path) -> str | None:
    """The release under which a run began, if its folder still says."""
    try:
        launches = json.loads((run / "run.json").read_bytes())["launches"]
        return str(launches[0]["versions"]["lostcities-env"])
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None


def with_rules(about: dict[str, Any], file: Path | None) -> dict[str, Any]:
    """A policy's metadata, with the colours and rounds that files before 0.4.0 left out."""
    run = _run_of(file.resolve()) if file else None
    if run is None or first_release(run) not in (None, "0.1.0", "0.2.0", "0.3.0"):
        return {"rules": {"colors": about.get("colors", Rules.colors)}} | about
    try:
        env = yaml_file.typed(yaml_file.read(run / "config.yaml")).get("env", {})
        rules = Rules.of(env.get("rules"), colors=env.get("colors"), rounds=env.get("rounds"))
    except (InputError, AttributeError) as error:
        raise InputError(f"its run's config should give its rules: {cause_of(error)}") from None
    others = []
    if env.get("both_colors"):
        other_counts = set(STANDARD_COLOR_COUNTS) - {rules.colors}
        others = [asdict(replace(rules, colors=colors)) for colors in other_counts]
    return {"rules": asdict(rules), "other_rules": others} | about


def _run_of(file: Path) -> Path | None:
    """The run folder, if the file is a policy that the run around it trained."""
    if file.stem.isdecimal() and file.parent.name in ("policies", "checkpoints"):
        folder = file.parent.parent
    elif file.name == "policy.safetensors":
        folder = file.parent
    else:
        return None
    is_run = (folder / "metrics.jsonl").is_file() or (folder / "run.json").is_file()
    return folder if is_run and (folder / "config.yaml").is_file() else None
