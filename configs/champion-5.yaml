# yaml-language-server: $schema=schema.json
# The stage that makes champion-v2: champion-v1, trained on at a higher rate that then decays.
init_from: champion-v1
seed: 5
checkpoint_every: 4000000
keep_checkpoints: 8
budget:
  turns: 85000000
env:
  rounds: 3
  both_colors: true
  num_envs: 1024
  piles_close_after: 120
ppo:
  learning_rate: 0.002
  warmup: 0.01
  final_learning_share: 0.04
  entropy: 0.02
  final_entropy_share: 0.35
  barrier: 0.01
  stall_penalty: 0.03
  horizon: 64
  minibatch: 4096
  gae_lambda: 0.9
  value_weight: 2
  belief_weight: 0.015
  average_updates: 48
evaluation:
  against: champion-v1
  every: 8000000
  deals: 2000
