# yaml-language-server: $schema=schema.json
# Magnetic mirror descent with a uniform magnet, on our network, critic and optimiser.
# The settings are the best of the benchmark's search, at 300,000 turns.
trainer: mmd
device: cpu
budget:
  turns: 300000
env:
  num_envs: 128
network:
  width: 64
  gated: true
  critic_blocks: 1
ppo:
  barrier: 0
  average_updates: 8
  learning_rate: 0.007
  horizon: 16
  minibatch: 512
  epochs: 3
  gae_lambda: 0.5
  entropy: 0.04
  kl_weight: 0.3
