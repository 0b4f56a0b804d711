# yaml-language-server: $schema=schema.json
# Magnetic mirror descent with a uniform magnet, on our network, critic and optimiser.
trainer: mmd
device: cpu
budget:
  turns: 300000
ppo:
  barrier: 0
  average_updates: 8
