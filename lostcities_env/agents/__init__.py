"""Bots, saved policies, search, and the specs that name them."""
