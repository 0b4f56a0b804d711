# yaml-language-server: $schema=../configs/schema.json
extends: quick
budget:
  minutes: 4.5
network:
  encoder: training.mlp:FlatMlp
  width: 32
ppo:
  learning_rate: 0.005
  horizon: 32
  minibatch: 2048
