# yaml-language-server: $schema=schema.json
# The champion's second stage: matches, with larger batches. Train champion-1 first.
init_from: runs/champion-1
seed: 2
workers: 2
checkpoint_every: 4000000
keep_checkpoints: 4
budget:
  minutes: 42
env:
  rounds: 3
  both_colors: true
  num_envs: 1024
  piles_close_after: 120
ppo:
  learning_rate: 0.004
  warmup: 0.01
  final_learning_share: 0.08
  entropy: 0.03
  final_entropy_share: 0.5
  barrier: 0.01
  stall_penalty: 0.02
  horizon: 48
  minibatch: 4096
  gae_lambda: 0.9
  value_weight: 2
  belief_weight: 0.015
  average_updates: 16
evaluation:
  every: 8000000
