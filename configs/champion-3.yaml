# yaml-language-server: $schema=schema.json
# The champion's third stage: five colours alone, where it is weaker. Train champion-2 first.
extends: champion-2
init_from: runs/champion-2
seed: 3
budget:
  minutes: 23
env:
  both_colors: false
ppo:
  learning_rate: 0.0016
  warmup: 0.02
  final_learning_share: 0.15
  entropy: 0.017
  final_entropy_share: 0.6
  stall_penalty: 0.015
  horizon: 64
  gae_lambda: 0.91
  average_updates: 32
evaluation:
  every: 16000000
