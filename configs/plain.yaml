# yaml-language-server: $schema=schema.json
# Textbook PPO with Adam: our recipe without SOAP, the log barrier, the control variate, the belief
# loss and the averaging of weights.
# The settings are the best of the benchmark's search, at 300,000 turns.
device: cpu
budget:
  minutes: 1.25
env:
  num_envs: 64
network:
  width: 48
  gated: true
  critic_blocks: 1
ppo:
  optimizer: adam
  barrier: 0
  subtract_luck: false
  belief_weight: 0
  average_updates: 1
  learning_rate: 0.002
  horizon: 16
  minibatch: 256
  epochs: 6
  gae_lambda: 0.62
  entropy: 0.072
  clip: 0.078
