# yaml-language-server: $schema=schema.json
# The champion's first stage: single rounds for the margin, with five colours and six.
seed: 1
workers: 2
checkpoint_every: 4000000
keep_checkpoints: 4
budget:
  minutes: 44
env:
  both_colors: true
  num_envs: 1024
  piles_close_after: 120
network:
  width: 96
  blocks: 3
  gated: true
  critic_blocks: 1
ppo:
  learning_rate: 0.007
  warmup: 0.012
  final_learning_share: 0.45
  entropy: 0.05
  final_entropy_share: 0.55
  barrier: 0.015
  stall_penalty: 0.01
  gae_lambda: 0.86
  value_weight: 2
  belief_weight: 0.015
  average_updates: 24
shaping:
  ramp: 0.012
evaluation:
  every: 8000000
