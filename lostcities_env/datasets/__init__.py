"""Data sets of games, for offline reinforcement learning and imitation."""
