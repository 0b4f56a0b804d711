#!/usr/bin/env bash
# What each part of the recipe is worth: six seeds of `efficient` without it.
set -euo pipefail
out=${1:-runs/ablation}

without() {
  lostcities sweep efficient --out "$out/$1" --jobs "${JOBS:-1}" seed=0..5 "${@:2}" \
    evaluation.every=1e9 >&2
}

without nothing
without soap ppo.optimizer=adam ppo.learning_rate=0.003
without control-variate ppo.subtract_luck=false
without shaping shaping.ramp=0
without barrier ppo.barrier=0
without warmup ppo.warmup=0
without belief ppo.belief_weight=0
without averaging ppo.average_updates=1
without blocks network.gated=false network.critic_blocks=0
lostcities report "$out" --baseline "$out/nothing" --deals 4000 --out "$out/report.html"
