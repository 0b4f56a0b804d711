# yaml-language-server: $schema=schema.json
# Teach a trained policy to win matches of three rounds. Point init_from at your own run.
init_from: champion-v1
budget:
  turns: 10000000
env:
  rounds: 3
  num_envs: 1024
  piles_close_after: 120
ppo:
  objective: win
  learning_rate: 0.0004
  final_learning_share: 0.2
  entropy: 0.01
  final_entropy_share: 0.7
  barrier: 0.01
  stall_penalty: 0.02
  horizon: 64
  minibatch: 4096
  gae_lambda: 0.9
  value_weight: 2
  belief_weight: 0.015
  average_updates: 24
evaluation:
  every: 2000000
