"""TorchRL: read one of our Minari data sets into a replay buffer, and check every turn of it."""

import os
import subprocess
import sys
import tempfile
from unittest.mock import patch

import numpy as np
from tensordict import TensorDict
from torchrl.data.datasets import MinariExperienceReplay

import lostcities_env as lc

DATASET_ID = "lostcities/example-v0"
TURNS = 1000


def replay_buffer(dataset_id: str, cache: str) -> MinariExperienceReplay:
    # TorchRL 0.15 ends its reading with `memmap_like`, which turns any data set into zeros.
    with patch.object(TensorDict, "memmap_like", TensorDict.memmap):
        return MinariExperienceReplay(
            dataset_id, batch_size=256, root=cache, download=False, load_from_local_minari=True
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MINARI_DATASETS_PATH"] = f"{folder}/minari"
        arguments = ["dataset", "heuristic", "--turns", str(TURNS), "--minari", DATASET_ID]
        subprocess.run([sys.executable, "-m", "lostcities_env", *arguments], check=True)
        turns = replay_buffer(DATASET_ID, cache=f"{folder}/torchrl")[:]

        expected = lc.collect(["heuristic"], TURNS)
        read = {
            "observations": turns["observation", "observation"],
            "action_masks": turns["observation", "action_mask"],
            "actions": turns["action"],
            "rewards": turns["next", "reward"][:, 0],
            "terminations": turns["next", "terminated"][:, 0],
        }
        for name, values in read.items():
            if not np.array_equal(values, expected[name]):
                raise SystemExit(f"TorchRL read other {name} than were written")
        print(f"TorchRL read {len(turns):,} turns as they were written")
