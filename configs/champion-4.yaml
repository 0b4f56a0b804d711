# yaml-language-server: $schema=schema.json
# The champion's last stage: small steps and little exploration. Train champion-3 first.
init_from: runs/champion-3
seed: 4
checkpoint_every: 1000000
keep_checkpoints: 4
budget:
  turns: 4000000
env:
  rounds: 3
  both_colors: true
  num_envs: 1024
  piles_close_after: 120
ppo:
  objective: margin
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
  every: 4000000
