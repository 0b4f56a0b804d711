# yaml-language-server: $schema=schema.json
# From random weights to a strong player, on one core.
device: cpu
budget:
  minutes: 1.25
ppo:
  horizon: 16
  minibatch: 1024
  average_updates: 8
