# yaml-language-server: $schema=schema.json
# champion-small-v1, the shipped player of the small game, from random weights on one core.
device: cpu
checkpoint_every: 8000000
budget:
  turns: 90000000
env:
  rules: small
  num_envs: 1024
  piles_close_after: 60
network:
  width: 64
  blocks: 3
  gated: true
  critic_blocks: 1
ppo:
  learning_rate: 0.006
  warmup: 0.01
  entropy: 0.04
  final_entropy_share: 0.2
  barrier: 0.015
  stall_penalty: 0.02
  horizon: 32
  minibatch: 4096
  gae_lambda: 0.86
  value_weight: 2
  belief_weight: 0.015
  average_updates: 32
evaluation:
  every: 8000000
  deals: 10000
