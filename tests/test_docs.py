"""The code and the commands in the README and the docs are run, with small budgets."""

import json
import re
import runpy
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import onnxruntime
import pytest

import lostcities_env as lc
import lostcities_env.training
from lostcities_env.benchmark import TASKS
from lostcities_env.pages.server import GameServer
from lostcities_env.training import sweep, train

from helpers import ROOT, TINY

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SMALL_RUN = ["budget.turns=512", "env.num_envs=16", "evaluation.deals=2", "device=cpu"]
SMALL_RUN += ["workers=1", "ppo.horizon=16"]


def examples(page):
    return re.findall(r"(?ms)^```(python|sh|yaml)\n(.*?)^```", page.read_text("utf-8"))


def run_script(monkeypatch, script, *arguments):
    monkeypatch.setattr("sys.argv", [str(script), *arguments])
    runpy.run_path(str(script), run_name="__main__")


def shortened(command):
    if "--exact" in command:
        return command
    if command[0] == "sweep" and "--task" in command:  # the task sets the budget
        return [*(word for word in command if not word.startswith("seed=")), "evaluation.deals=2"]
    if command[0] in ("train", "sweep", "exploit") and "--check" not in command:
        words = (word for word in command if not word.startswith("budget.turns="))
        command = [re.sub(r"^seed=0\.\..*", "seed=0", word) for word in words] + SMALL_RUN
    if command[0] == "benchmark":
        command += ["--seeds", "1"]
    if command[0] in ("eval", "ladder", "exploit") or {"review", "--against"} <= set(command):
        command += ["--deals", "1"]
    if command[0] == "report" and "--deals" in command:
        command += ["--deals", "1"]
    return command


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, cli, tmp_path, monkeypatch):
    """A block that starts with `# NAME.py` or `# NAME.yaml` is saved under that name."""

    def short_train(config, out, overrides=(), **options):
        return train(lc.training.load_config(config, overrides), out, SMALL_RUN, **options)

    def short_sweep(config, out, grid, *arguments, **options):
        grid = grid | {"seed": 0} if isinstance(grid, dict) else grid
        if not isinstance(config, list):  # the command has its small budget already
            config = lc.training.load_config(config, SMALL_RUN)
        return sweep(config, out, grid, *arguments, **options)

    def train_here(run, config, trust_code, *_):
        """A sweep's processes have tests of their own, and each takes seconds to start."""
        train(config, run, resume=True, trust_code=trust_code)

    monkeypatch.setattr("lostcities_env.training.experiments.job.train_apart", train_here)
    short_tasks = {name: replace(task, turns=1024, deals=20) for name, task in TASKS.items()}
    monkeypatch.setattr("lostcities_env.benchmark.tasks.TASKS", short_tasks)
    monkeypatch.setattr(lc.training, "train", short_train)
    monkeypatch.setattr(lc.training, "sweep", short_sweep)
    monkeypatch.setattr("builtins.input", lambda _prompt: "quit")
    monkeypatch.setattr(GameServer, "serve_forever", lambda _server: None)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {}
    for language, code in examples(page):
        if named := re.match(r"# (\w+\.(?:py|yaml))\n", code):
            Path(named[1]).write_text(code)
            monkeypatch.delitem(sys.modules, Path(named[1]).stem, raising=False)
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            assert language == "sh", "a YAML example needs a file name"
            for line in re.findall(r"(?m)^(?:lostcities|python) .*", code):
                program, *arguments = shlex.split(line, comments=True)
                if program == "python":
                    run_script(monkeypatch, ROOT / arguments[0], *arguments[1:])
                else:
                    status, _, err = cli(*shortened(arguments))
                    assert status == 0, (line, err)
    for exported in tmp_path.glob("*.onnx"):  # from its bytes, so that no second file can help
        (output,) = onnxruntime.InferenceSession(exported.read_bytes()).get_outputs()
        assert output.name == "log_probabilities"


@pytest.mark.parametrize(
    "arguments",
    [
        ["selfplay.py", "run", *SMALL_RUN],
        ["sb3_selfplay.py", "--steps=8"],
        ["sb3_stock.py", "--steps=8"],
        ["imitate.py", "--turns=2048", "--deals=5"],
        ["recurrent.py", "--updates=3", "--deals=5"],
        ["psro.py", "runs", *SMALL_RUN, "--iterations=2", "--deals=2"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_scripts_run(arguments, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_script(monkeypatch, ROOT / "training" / arguments[0], *arguments[1:])
    assert "win rate" in capsys.readouterr().out.lower()


def test_generated_files_are_current():
    for file, content in runpy.run_path(str(ROOT / "docs" / "generate.py"))["generated"]().items():
        if file.suffix == ".json":  # pydantic's versions order the keys differently
            assert json.loads(file.read_text()) == json.loads(content), "run make docs"
        else:
            assert file.read_text("utf-8") == content, "run make docs"


@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
def test_every_metric_is_explained(tmp_path, trainer):
    page = (ROOT / "docs" / "training.md").read_text("utf-8")
    names = train(TINY, tmp_path, {"trainer": trainer}).metric_names
    assert {"explained_variance", "grad_norm", "win_rate", "wagers"} <= set(names)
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
                assert anchor in [
                    re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings
                ], (
                    page.name,
                    anchor,
                )
