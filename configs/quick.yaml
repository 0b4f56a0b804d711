# yaml-language-server: $schema=schema.json
# From random weights to a strong player, on one core.
device: cpu
budget:
  minutes: 1.25
ppo:
  horizon: 16
  minibatch: 1024
  # A strong barrier keeps rare moves alive. It fades with the entropy, so the final policy is sharp.
  barrier: 0.2
  final_entropy_share: 0.02
  average_updates: 8
