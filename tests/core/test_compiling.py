import os
import shutil
import subprocess
import sys

from helpers import ROOT

PROBE = "import lostcities_env as lc; print(lc.Game(seed=0).view().deck_size)"


def run(code, cwd, *flags, **env):
    command = [sys.executable, *flags, "-c", code]
    done = subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_the_cache_notices_a_change_to_a_callee_in_another_file(tmp_path):
    package = shutil.copytree(ROOT / "lostcities_env", tmp_path / "lostcities_env")
    run(PROBE, tmp_path)
    warm = run(PROBE, tmp_path)
    assert (warm.stdout, warm.stderr) == ("44\n", "")

    rules = package / "_core" / "rules.py"
    rules.write_text(rules.read_text().replace("- 2 * s.hand_size", "- 2 * s.hand_size - 1"))
    changed = run(PROBE, tmp_path)
    assert changed.stdout == "43\n"
    assert "compiling" in changed.stderr


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    package = shutil.copytree(
        ROOT / "lostcities_env",
        tmp_path / "lostcities_env",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    blocker = package / "_core" / "__pycache__"
    blocker.touch()  # a file in the folder's place stops even root
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocker))
    assert run(PROBE, tmp_path, NUMBA_BOUNDSCHECK="0", **places).stdout == "44\n"


def test_legality_does_not_rest_on_assert():
    code = """
import lostcities_env as lc
try:
    lc.Game().step(16)
except lc.IllegalActionError:
    print("refused")
"""
    assert run(code, ROOT, "-O").stdout == "refused\n"


def test_a_damaged_cache_is_rebuilt(tmp_path):
    package = shutil.copytree(ROOT / "lostcities_env", tmp_path / "lostcities_env")
    run(PROBE, tmp_path)
    for suffix in ("nbi", "nbc"):
        for file in package.rglob(f"*.{suffix}"):
            file.write_bytes(file.read_bytes()[:40])
        assert run(PROBE, tmp_path).stdout == "44\n"
    assert run(PROBE, tmp_path).stderr == ""


def test_it_runs_without_numbas_private_names():
    code = "from numba.core.caching import Cache; del Cache._index_key"
    assert run(f"{code}\n{PROBE}", ROOT).stdout == "44\n"


def test_switching_numba_off_is_explained():
    code = "try:\n import lostcities_env\nexcept Exception as error:\n print(error)"
    assert "NUMBA_DISABLE_JIT is set" in run(code, ROOT, NUMBA_DISABLE_JIT="1").stdout
