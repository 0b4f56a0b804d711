# yaml-language-server: $schema=schema.json
# The champion's third stage: five colours alone, where it is weaker. Train champion-2 first.
init_from: runs/champion-2
seed: 3
workers: 2
checkpoint_every: 4000000
keep_checkpoints: 4
budget:
  minutes: 23
env:
  rounds: 3
  num_envs: 1024
  piles_close_after: 120
ppo:
  learning_rate: 0.0016
  warmup: 0.02
  final_learning_share: 0.15
  entropy: 0.017
  final_entropy_share: 0.6
  barrier: 0.01
  stall_penalty: 0.015
  horizon: 64
  minibatch: 4096
  gae_lambda: 0.91
  value_weight: 2
  belief_weight: 0.015
  average_updates: 32
evaluation:
  every: 16000000
