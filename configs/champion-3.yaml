# yaml-language-server: $schema=schema.json
# The champion's third stage: larger batches and less exploration. Train champion-2 first.
init_from: runs/champion-2
seed: 3
checkpoint_every: 2000000
keep_checkpoints: 4
budget:
  minutes: 20
env:
  both_colors: true
  num_envs: 1024
  piles_close_after: 120
ppo:
  learning_rate: 0.003
  warmup: 0.02
  entropy: 0.015
  final_entropy_share: 0.3
  barrier: 0.01
  stall_penalty: 0.02
  horizon: 64
  minibatch: 4096
  gae_lambda: 0.9
  value_weight: 2
  belief_weight: 0.01
  average_updates: 12
evaluation:
  every: 4000000
  deals: 1000
