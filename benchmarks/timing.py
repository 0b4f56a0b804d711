"""Time two things in turns, so that a machine's changes of pace cancel in their ratio."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import statistics
import time

HEADER = "| what | a second | its peer | ratio: median (range) |\n|---|---|---|---|"


def rate(work, duration=0.3):
    """Units a second. `work` returns its units, and the seconds that count if not all do."""
    units = seconds = 0
    deadline = time.perf_counter() + duration
    while (began := time.perf_counter()) < deadline:
        done, timed = work()
        units, seconds = units + done, seconds + (timed or time.perf_counter() - began)
    return units / seconds


def compare(name, measure, measure_peer, repeats=7):
    measure(), measure_peer()  # compiles
    pairs = [(measure(), measure_peer()) for _ in range(repeats)]
    own, other = map(statistics.median, zip(*pairs, strict=True))
    ratios = [a / b for a, b in pairs]
    spread = f"{statistics.median(ratios):.3g} ({min(ratios):.3g} to {max(ratios):.3g})"
    print(f"| {name} | {own:,.0f} | {other:,.0f} | {spread} |", flush=True)
