# yaml-language-server: $schema=schema.json
# Textbook PPO with Adam: our recipe without SOAP, the log barrier, the control variate, the belief
# loss and the averaging of weights. It is a reference of the benchmark.
device: cpu
budget:
  minutes: 1.25
ppo:
  horizon: 16
  minibatch: 1024
  optimizer: adam
  learning_rate: 0.008
  epochs: 4
  barrier: 0
  subtract_luck: false
  belief_weight: 0
  average_updates: 1
