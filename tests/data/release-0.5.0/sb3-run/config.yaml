trainer: sb3
trainer_options: {}
seed: 0
workers: 1
device: cpu
init_from: null
opponent: null
checkpoint_every: 10000
checkpoint_minutes: 1.0
keep_checkpoints: 3
keep_policies: 1
budget:
  turns: 2048
  minutes: null
env:
  rules: null
  colors: 5
  rounds: 1
  piles_close_after: 10
  num_envs: 32
network:
  encoder: null
  encoder_options: {}
  width: 8
  blocks: 1
  gated: false
  critic_blocks: 0
  precision: auto
ppo:
  objective: margin
  optimizer: soap
  learning_rate: 0.01
  warmup: 0.05
  final_learning_share: 0.03
  entropy: 0.04
  final_entropy_share: 0.15
  barrier: 0.03
  stall_penalty: 0.0
  horizon: 8
  minibatch: 128
  epochs: 1
  gae_lambda: 0.8
  clip: 0.2
  kl_weight: 0.05
  value_weight: 1.0
  belief_weight: 0.03
  max_grad_norm: 1.0
  subtract_luck: true
  average_updates: 1
shaping:
  ramp: null
  wager_bonus: 3.0
evaluation:
  against: heuristic
  rules: null
  every: 1024
  deals: 4
pool:
  size: 4
  every: 100000
