# yaml-language-server: $schema=schema.json
# sb3-contrib's MaskablePPO against a pool of its earlier selves, on one core.
trainer: sb3
budget:
  minutes: 10
env:
  num_envs: 1024
ppo:
  learning_rate: 0.007
  warmup: 0.02
  entropy: 0.05
  gae_lambda: 0.85
pool:
  size: 3
  every: 200000
