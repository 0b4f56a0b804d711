"""The commands that train one run."""

import contextlib
import json
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from .. import training
from ..errors import InputError
from ..evaluation.exploitability import exploitability
from ..files import unused
from ..progress import note
from ..training import Config, Run
from ..training.exploit import DEALS
from ..training.exploit import exploit as best_response
from ..training.opponents import find_opponents
from ..training.signals import Interrupted
from .shared import AGENT_HELP, AsJson, Colors, Rounds, RulesText, TrustCode, show

ConfigName = Annotated[str, typer.Argument(help="A YAML file, or a packaged name such as quick.")]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Config values to replace.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Continue the run in the folder.")]


@contextlib.contextmanager
def reporting_signals() -> Iterator[None]:
    try:
        yield
    except Interrupted as stop:
        note(stop)
        raise typer.Exit(stop.exit_code) from None


def train(
    config: ConfigName,
    overrides: Overrides = None,
    out: Annotated[Path | None, typer.Option(help="The run folder; runs/NAME if unset.")] = None,
    resume: Resume = False,
    check: Annotated[
        bool, typer.Option("--check", help="Try the learner, print the config, and do not train.")
    ] = False,
    trust_code: TrustCode = False,
) -> None:
    """Train a policy."""
    resolved = training.load_config(config, overrides)
    own_run = Run(Path(config).parent)
    is_own_config = resume and Path(config).name == "config.yaml" and own_run.exists()
    out = out or (own_run.path if is_own_config else Path("runs", Path(config).stem))
    if check:
        with contextlib.redirect_stdout(sys.stderr):  # the user's code may print
            checked = _checked(resolved, Run(out) if resume else None, trust_code)
        print(json.dumps(checked.model_dump(), indent=2))
        return
    with reporting_signals():
        run = training.train(resolved, out, resume=resume, trust_code=trust_code)
    if run.policy.exists():  # under torchrun, only the machine of rank 0 has it
        print(run.policy)


def _checked(config: Config, resumed: Run | None, trust_code: bool) -> Config:
    """Refuse all that training would refuse at its start. Returns the config as a run saves it."""
    if find_spec("torch"):
        from ..training.runs.dry_run import dry_run
        from ..training.runs.plan import prepare

        plan = prepare(config, resumed, trust_code)
        dry_run(plan)
        return plan.config
    note("warning: without the 'train' extra, the network and the learner are not checked")
    find_opponents(config, None, trust_code)
    return config


def exploit(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    overrides: Overrides = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Solve a small game such as tiny, and train nothing.")
    ] = False,
    minutes: Annotated[float | None, typer.Option(help="Minutes of training; 15 if unset.")] = None,
    deals: Annotated[
        int | None, typer.Option(help=f"Final deals, each from both seats; {DEALS:,} if unset.")
    ] = None,
    rules: RulesText = None,
    colors: Colors = None,
    rounds: Rounds = None,
    seed: Annotated[
        int | None, typer.Option(help="Seeds the training and the final deals; 0 if unset.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The run folder; runs/exploit if unset.")] = None,
    resume: Resume = False,
    as_json: AsJson = False,
    trust_code: TrustCode = False,
) -> None:
    """Measure what a best response wins from a frozen agent: by training one, or exactly."""
    if exact:
        for_training = {
            "KEY=VALUE": overrides or None,
            "--minutes": minutes,
            "--deals": deals,
            "--seed": seed,
            "--out": out,
            "--resume": resume or None,
        }
        for name, value in for_training.items():
            if value is not None:
                raise InputError(f"{name} is for a trained response, and --exact trains none")
        found = exploitability(agent, rules, colors=colors, rounds=rounds, trust_code=trust_code)
        show(found, as_json)
        return
    default = Path("runs", "exploit")
    folder = out or (default if resume else unused(default))
    with reporting_signals():
        result = best_response(
            agent,
            folder,
            minutes=minutes,
            deals=DEALS if deals is None else deals,
            colors=colors,
            rounds=rounds,
            seed=seed or 0,
            overrides=overrides,
            resume=resume,
            rules=rules,
            trust_code=trust_code,
        )
    show(result, as_json)
    note("This is a lower bound: a longer search may find a stronger response.")


def schema() -> None:
    """Print the JSON Schema of a training config, for editors."""
    print(json.dumps(Config.model_json_schema(), indent=2))
