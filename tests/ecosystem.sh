#!/usr/bin/env bash
# Runs each library's example. Their pins clash, so each gets an environment of its own.
set -euo pipefail
export OMP_NUM_THREADS=1 RAY_USAGE_STATS_ENABLED=0

# Ray asks the cloud providers' metadata addresses where it is, even with its statistics off.
# So the examples get a network that has only the loopback device. This needs Linux and iproute2.
offline() { unshare --map-root-user --net bash -c 'ip link set lo up && exec "$@"' -- "$@"; }

# Usage: environment NAME PACKAGE...
environment() {
  local venv=.venv-$1
  shift
  if [ "$(cat "$venv/installed" 2>/dev/null)" != "$*" ]; then
    .venv/bin/python -m venv "$venv"
    "$venv/bin/pip" install --quiet --no-compile "$TORCH" "$@"
    echo "$*" > "$venv/installed"
  fi
  "$venv/bin/pip" list 2>/dev/null | grep -iE '^(ray|torchrl|tianshou|d3rlpy|transformers|gymnasium|pettingzoo) '
}

environment rllib --editable . 'ray[rllib]'
offline .venv-rllib/bin/python training/rllib_ppo.py

environment torchrl --editable '.[minari]' torchrl
offline .venv-torchrl/bin/python training/torchrl_ppo.py
offline .venv-torchrl/bin/python training/torchrl_minari.py

environment tianshou --editable . 'tianshou>=2'
offline .venv-tianshou/bin/python training/tianshou_dqn.py

# d3rlpy pins an older Gymnasium than ours, so it gets only the file, and the manual's own lines.
environment d3rlpy d3rlpy
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
.venv/bin/lostcities dataset champion heuristic --turns 1e3 --out "$scratch/data.npz"
sed -n '/^```py$/,/^```$/{/```/!p}' docs/datasets.md > "$scratch/clone.py"
grep -q d3rlpy "$scratch/clone.py"
(cd "$scratch" && offline "$OLDPWD/.venv-d3rlpy/bin/python" clone.py)

# This one needs the network, to download its model.
environment transformers --editable . transformers
.venv-transformers/bin/lostcities eval training.language_model:load \
  --against greedy --rules small --deals 1 | grep fallbacks

.venv/bin/python training/cleanrl_ppo.py
