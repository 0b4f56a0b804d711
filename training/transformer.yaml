# yaml-language-server: $schema=../configs/schema.json
extends: quick
budget:
  minutes: 4.5
network:
  encoder: training.transformer:ColorTransformer
  encoder_options: {heads: 2}
ppo:
  learning_rate: 0.006
  horizon: 32
