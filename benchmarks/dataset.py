"""The time and the memory of a data set of a million turns, beside an evaluation's games."""

import os
import resource
import subprocess
import sys
import tempfile
import time

import lostcities_env as lc

AGENTS, TURNS = ["champion[temperature=1]", "heuristic", "greedy", "random"], 1_000_000


def peak_bytes(who):
    return 1024 * resource.getrusage(who).ru_maxrss  # Linux counts it in KiB


def minari(turns):
    with tempfile.TemporaryDirectory() as folder:
        command = ["dataset", *AGENTS, "--turns", str(turns), "--minari", "mix-v0"]
        env, began = os.environ | {"MINARI_DATASETS_PATH": folder}, time.perf_counter()
        subprocess.run([sys.executable, "-m", "lostcities_env", *command], env=env, check=True)
    seconds, peak = time.perf_counter() - began, peak_bytes(resource.RUSAGE_CHILDREN)
    print(f"Minari, {turns:,} turns: {seconds:.0f} s, and at most {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    minari(TURNS // 10)
    minari(TURNS)
    lc.collect(AGENTS, 1000)  # compiles the core
    for agents in (AGENTS, AGENTS[:1]):
        began = time.perf_counter()
        size = sum(array.nbytes for array in lc.collect(agents, TURNS).values())
        seconds, peak = time.perf_counter() - began, peak_bytes(resource.RUSAGE_SELF)
        print(
            f"{agents}: {seconds:.1f} s; {size / 1e6:.0f} MB; the process took {peak / size:.2f} x"
        )
    began = time.perf_counter()
    result = lc.evaluate(AGENTS[0], AGENTS[0], deals=5000)
    played = result.games * result.length / (time.perf_counter() - began)
    print(f"The last is {TURNS / seconds / played:.2f} times as fast as `evaluate`")
