"""The readable face of the core: games, views, words for actions and records."""
