"""Pickles of release 0.1.0 look for `Record` here."""

from .game import Record

__all__ = ["Record"]
