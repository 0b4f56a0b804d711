# yaml-language-server: $schema=schema.json
# The stage that makes champion-v2: champion-v1, trained on at a higher rate that then decays.
extends: champion-4
init_from: champion-v1
seed: 5
checkpoint_every: 4000000
keep_checkpoints: 8
budget:
  turns: 85000000
ppo:
  learning_rate: 0.002
  warmup: 0.01
  final_learning_share: 0.04
  entropy: 0.02
  final_entropy_share: 0.35
  stall_penalty: 0.03
  average_updates: 48
evaluation:
  against: champion-v1
  every: 8000000
  deals: 2000
