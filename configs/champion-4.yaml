# yaml-language-server: $schema=schema.json
# The champion's last stage: small steps and little exploration. Train champion-3 first.
extends: match
init_from: runs/champion-3
seed: 4
checkpoint_every: 1000000
keep_checkpoints: 4
budget:
  turns: 4000000
env:
  both_colors: true
ppo:
  objective: margin
evaluation:
  every: 4000000
