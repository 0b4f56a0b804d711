# yaml-language-server: $schema=schema.json
# sb3-contrib's MaskablePPO against a pool of its earlier selves, on one core.
# The settings are the best of the benchmark's search, at 300,000 turns.
trainer: sb3
budget:
  minutes: 10
env:
  num_envs: 128
network:
  width: 48
  gated: true
  critic_blocks: 1
ppo:
  learning_rate: 0.0059
  warmup: 0.05
  horizon: 8
  minibatch: 256
  epochs: 3
  gae_lambda: 0.53
  entropy: 0.04
pool:
  size: 3
  every: 10000
