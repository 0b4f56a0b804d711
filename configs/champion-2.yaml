# yaml-language-server: $schema=schema.json
# The champion's second stage: matches. Train champion-1 first.
init_from: runs/champion-1
seed: 2
checkpoint_every: 2000000
keep_checkpoints: 4
budget:
  turns: 10000000
env:
  rounds: 3
  both_colors: true
  num_envs: 1024
  piles_close_after: 120
ppo:
  objective: margin
  learning_rate: 0.0015
  entropy: 0.015
  final_entropy_share: 0.4
  horizon: 64
  gae_lambda: 0.85
  average_updates: 8
evaluation:
  every: 2000000
