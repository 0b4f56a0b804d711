"""Functions from a prompt to a reply, which stand for language models."""

import zlib

import lostcities_env as lc


def listed_moves(prompt):
    return prompt.partition("Legal moves\n")[2].partition("\n\n")[0].splitlines()


def sure(prompt):
    """A legal move that depends on the prompt alone, and that draws from the deck."""
    moves = [move for move in listed_moves(prompt) if move.endswith("deck")]
    return f"Let me think. {moves[zlib.crc32(prompt.encode()) % len(moves)]}"


def unsure(prompt):
    """As `sure`, but two replies in three name no move."""
    return sure(prompt) if zlib.crc32(prompt.encode()) % 3 == 0 else "<b>{0} {pass}</b>"


def mute():
    return lc.TextAgent(lambda _prompt: "<img src=x>", concurrency=4, retries=0)
