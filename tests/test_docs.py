"""The code and the commands in the README and the docs are run, with small budgets."""

import json
import re
import runpy
import shlex
import subprocess
import sys

import pytest

import lostcities_env as lc
import lostcities_env.training
from lostcities_env.training import Run

from helpers import DATA, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SMALL_RUN = ["budget.turns=512", "env.num_envs=16", "evaluation.deals=2"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    def short_train(config, out, overrides=(), **options):
        return train(load_config(config, overrides), out, SMALL_RUN, **options)

    train, load_config = lc.training.train, lc.training.load_config
    monkeypatch.setattr(lc.training, "train", short_train)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), namespace)
    assert len(namespace) > 1


def test_commands_run(cli, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _prompt: "quit")
    pages = sorted(PAGES, key=lambda page: page.name != "training.md")  # it makes runs/first
    lines = [line for page in pages for code in blocks(page, "sh") for line in code.splitlines()]
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("lostcities ")
    ]
    assert len(commands) > 12
    for command in commands:
        if command[0] in ("train", "exploit") and "--check" not in command:
            command += SMALL_RUN
        if command[0] in ("eval", "ladder", "exploit"):
            command += ["--deals", "1"]
        code, _, err = cli(*command)
        assert code == 0, (command, err)


@pytest.mark.parametrize(
    "arguments",
    [
        ["selfplay.py", "run", *SMALL_RUN],
        ["sb3_selfplay.py", "--steps=8"],
        ["sb3_stock.py", "--steps=8"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_scripts_run(arguments, tmp_path):
    command = [sys.executable, ROOT / "training" / arguments[0], *arguments[1:]]
    assert "win rate" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_generated_files_are_current():
    for file, content in runpy.run_path(str(ROOT / "docs" / "generate.py"))["generated"]().items():
        if file.suffix == ".json":  # pydantic's versions order the keys differently
            assert json.loads(file.read_text()) == json.loads(content), "run make docs"
        else:
            assert file.read_text("utf-8") == content, "run make docs"


def test_every_metric_is_explained():
    page = (ROOT / "docs" / "training.md").read_text("utf-8")
    names = {name for row in Run(DATA / "run-v1").metrics for name in row}
    assert [name for name in names if f"`{name}`" not in page] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
                assert anchor in [h.lower().replace(" ", "-") for h in headings], (
                    page.name,
                    anchor,
                )
