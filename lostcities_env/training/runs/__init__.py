"""A run: its folder, checkpoints, logs and workers, and the loop that drives a learner."""
