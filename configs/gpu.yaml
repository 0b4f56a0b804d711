# yaml-language-server: $schema=schema.json
# For one GPU and 16 cores. The workers share the GPU, and take about 17 GB of its memory.
device: cuda
workers: 8
checkpoint_every: 50000000
budget:
  minutes: 30
env:
  both_colors: true
  num_envs: 8192
  piles_close_after: 120
network:
  width: 256
  blocks: 4
  gated: true
  critic_blocks: 1
ppo:
  learning_rate: 0.004
  warmup: 0.02
  final_entropy_share: 0.3
  minibatch: 8192
  gae_lambda: 0.85
  average_updates: 8
evaluation:
  every: 50000000
