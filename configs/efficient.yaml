# yaml-language-server: $schema=schema.json
# Our recipe, tuned to learn most from few turns.
device: cpu
budget:
  turns: 300000
ppo:
  average_updates: 8
