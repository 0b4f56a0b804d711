# yaml-language-server: $schema=schema.json
# The champion's first stage: single rounds for the margin, with five colours and six.
seed: 1
checkpoint_every: 4000000
keep_checkpoints: 6
budget:
  minutes: 44
env:
  both_colors: true
  num_envs: 1024
  piles_close_after: 120
network:
  width: 80
  blocks: 3
ppo:
  learning_rate: 0.007
  warmup: 0.007
  final_learning_share: 0.05
  entropy: 0.04
  final_entropy_share: 0.3
  horizon: 48
  minibatch: 2048
  gae_lambda: 0.85
  average_updates: 16
shaping:
  ramp: 0.007
evaluation:
  every: 2000000
  deals: 1000
