"""Paired games, their statistics, and ratings."""
