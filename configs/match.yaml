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
  learning_rate: 0.0015
  entropy: 0.015
  final_entropy_share: 0.4
  stall_penalty: 0.03
  horizon: 64
  gae_lambda: 0.85
  average_updates: 8
evaluation:
  every: 2000000
