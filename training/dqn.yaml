# yaml-language-server: $schema=../configs/schema.json
# The settings are the best of the benchmark's search, at 4 million turns.
trainer: training.dqn:Dqn
trainer_options:
  hidden: 96
  epsilon: 0.03
  gamma: 0.9902
  n_step: 1
  passes: 3
  gap: 0.7
opponent: {self: 1}
device: cpu
budget:
  minutes: 3
env:
  num_envs: 256
ppo:  # the schedule and the averaging of weights serve any learner
  learning_rate: 0.00082
  average_updates: 8
evaluation:
  against: greedy
