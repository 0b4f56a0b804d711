# yaml-language-server: $schema=schema.json
# Textbook PPO with Adam: quick without SOAP, the log barrier, the control variate, the belief
# loss and the averaging of weights. It is a reference of the benchmark.
extends: quick
ppo:
  optimizer: adam
  learning_rate: 0.008  # the best of 0.001 to 0.016; see docs/benchmark.md
  epochs: 4
  barrier: 0
  subtract_luck: false
  belief_weight: 0
  average_updates: 1
