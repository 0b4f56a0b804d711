# yaml-language-server: $schema=../configs/schema.json
trainer: training.dqn:Dqn
opponent: greedy
device: cpu
budget:
  minutes: 3
env:
  num_envs: 256
ppo:  # the schedule and the averaging of weights serve any learner
  learning_rate: 0.002
  average_updates: 8
evaluation:
  against: greedy
