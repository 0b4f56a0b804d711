# yaml-language-server: $schema=schema.json
# From champion-v1 to champion-v2: a larger network goes on from it. Make that one first, with
# python training/grow.py champion-v1 champion-grown.safetensors
extends: champion-2
init_from: champion-grown.safetensors
seed: 5
budget:
  minutes: 88
ppo:
  learning_rate: 0.003
  final_learning_share: 0.03
  entropy: 0.026
  final_entropy_share: 0.27
  stall_penalty: 0.03
  average_updates: 32
evaluation:
  against: champion-v1
  deals: 2000
