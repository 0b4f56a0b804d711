# yaml-language-server: $schema=schema.json
# Our recipe, tuned to learn most from few turns: many small updates, with several passes.
device: cpu
budget:
  turns: 300000
env:
  num_envs: 128
network:
  width: 48
  gated: true
  critic_blocks: 1
ppo:
  learning_rate: 0.007
  horizon: 16
  minibatch: 512
  epochs: 3
  gae_lambda: 0.5
  average_updates: 8
