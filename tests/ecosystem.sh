#!/usr/bin/env bash
# Runs each library's example. Their pins clash, so each gets an environment of its own.
set -euo pipefail
export OMP_NUM_THREADS=1 RAY_USAGE_STATS_ENABLED=0

# Ray asks the cloud providers' metadata addresses where it is, even with its statistics off.
# So the examples get a network that has only the loopback device. This needs Linux and iproute2.
offline() { unshare --map-root-user --net bash -c 'ip link set lo up && exec "$@"' -- "$@"; }

example() {
  local script=$1 venv=.venv-${1%%_*}
  shift
  if [ ! -e "$venv/installed" ]; then
    .venv/bin/python -m venv "$venv"
    "$venv/bin/pip" install --quiet --no-compile "$TORCH" --editable . "$@"
    touch "$venv/installed"
  fi
  "$venv/bin/pip" list 2>/dev/null | grep -iE '^(ray|torchrl|tianshou|gymnasium|pettingzoo) '
  offline "$venv/bin/python" "training/$script.py"
}

example rllib_ppo 'ray[rllib]'
example torchrl_ppo torchrl
example tianshou_dqn 'tianshou>=2'
.venv/bin/python training/cleanrl_ppo.py
