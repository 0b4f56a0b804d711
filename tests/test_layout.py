import ast
import graphlib
import re
import subprocess
import sys

from lostcities_env._core.state import STATE

from helpers import ROOT

PACKAGE = ROOT / "lostcities_env"
LAYERS = (
    *("version", "errors", "checks", "files", "text", "progress", "user_code", "notebooks"),
    *(
        "_core",
        "game",
        "agents",
        "rendering",
        "envs",
        "evaluation",
        "benchmark",
        "datasets",
        "open_spiel",
    ),
    *("training", "pages", "cli"),
)


def imports(path):
    package = ("lostcities_env", *path.relative_to(PACKAGE).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from ([*base, *module, alias.name] for alias in node.names)


def test_imports_point_one_way_and_heavy_libraries_stay_in_their_layer():
    homes = {"numba": "_core", "torch": "training", "pygame": "rendering", "typer": "cli"}
    homes["pyspiel"] = "open_spiel"
    for path in PACKAGE.glob("*/**/*.py"):
        layer = path.relative_to(PACKAGE).parts[0]
        for top, *inner in imports(path):
            runs_users_code = top == "torch" and path.name in ("encoder.py", "saved_agent.py")
            assert homes.get(top, layer) == layer or runs_users_code, path
            if top == "lostcities_env":
                assert LAYERS.index(inner[0]) <= LAYERS.index(layer), path


def test_learners_and_runs_meet_only_in_the_contract():
    learners = ("ppo", "sb3")
    for room, others in {
        **dict.fromkeys((*learners, "network"), ("runs", "experiments")),
        "runs": (*learners, "experiments"),
    }.items():
        for path in (PACKAGE / "training" / room).glob("*.py"):
            rooms = {name[2] for name in imports(path) if name[1:2] == ["training"]}
            assert not rooms & set(others), path


def test_only_the_game_and_the_core_name_the_fields_of_the_state():
    fields = "|".join(STATE.names)
    by_name = re.compile(rf'(games?|after|before)\[(name|"({fields})")|\braw\(')
    outside = (p for p in PACKAGE.glob("*/**/*.py") if p.parent.name not in ("game", "_core"))
    assert [path.name for path in outside if by_name.search(path.read_text())] == []


def test_only_a_run_imports_torch():
    code = (
        "import sys, lostcities_env.training, lostcities_env.cli.app; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_no_files_import_each_other_in_a_circle():
    def file_of(name):
        while name:
            stem = ROOT.joinpath(*name)
            for file in (stem / "__init__.py", stem.with_suffix(".py")):
                if file.exists():
                    return file
            name = name[:-1]
        return None

    graph = {
        path: {file_of(name) for name in imports(path) if name[0] == "lostcities_env"} - {path}
        for path in PACKAGE.rglob("*.py")
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)
